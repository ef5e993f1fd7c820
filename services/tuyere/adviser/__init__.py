"""The hearth model as a service."""
