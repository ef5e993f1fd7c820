"""Alembic's entry point. It runs on the connection, and in the transaction, that Tuyere hands it."""

from alembic import context

from tuyere.storage.schema.columns import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
