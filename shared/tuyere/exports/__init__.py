"""Writing tables for other programs: CSV, Excel and Parquet."""
