"""What cells and headings mean: numbers, units, dates, times and quality codes. Every stage uses these."""
