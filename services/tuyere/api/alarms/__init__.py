"""Alarms and their handling."""
