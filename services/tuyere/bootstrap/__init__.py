"""The one place that picks adapters, lists the model kinds and hands both to the services."""
