"""Reports of shifts, days, weeks and months, their ranking, and comparisons of two periods."""
