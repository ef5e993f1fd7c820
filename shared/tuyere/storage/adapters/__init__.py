"""The adapters for InfluxDB, MySQL and SQLite."""
