"""Sensor validation: finding what an instrument has done, and not the furnace. Start at checks.py."""
