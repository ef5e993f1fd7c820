"""Stage 4: merges the rows of all tables by time, on disk. Start at `disk_table.py`."""
