"""The logbook: its entries, the stoppages, and the records that wait for the log."""
