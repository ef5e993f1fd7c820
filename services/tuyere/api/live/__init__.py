"""The current state of the furnaces."""
