"""Shifts, days, weeks and months: their figures against targets, and what differed between two periods."""
