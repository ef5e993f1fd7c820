"""Alarms as operators meet them, and what is done about them."""
