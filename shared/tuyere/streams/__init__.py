"""The message log, watermarks, event-time windows, and the runner that feeds a service exactly once."""
