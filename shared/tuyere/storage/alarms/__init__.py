"""Queries of alarms, their journals and shelves, and the outbox. The rules are in `tuyere.alarms`."""
