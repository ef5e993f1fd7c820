"""Stage 3: reads every row of a table into times and numbers. Start at `sheet.py`."""
