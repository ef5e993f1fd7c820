"""The logbook's routes."""
