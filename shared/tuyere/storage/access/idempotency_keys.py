"""The requests whose changes have been made."""

from sqlalchemy import Connection, insert

from tuyere.storage.schema.access import idempotency_keys

_INSERT = insert(idempotency_keys).prefix_with("IGNORE", dialect="mysql").prefix_with("OR IGNORE", dialect="sqlite")


def claim(connection: Connection, digest: str) -> bool:
    """Return False if it has been claimed before. Blocks until any other transaction that claims it has ended."""
    return connection.execute(_INSERT, {"digest": digest}).rowcount == 1
