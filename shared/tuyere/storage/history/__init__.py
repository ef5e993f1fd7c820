"""Reading past readings, records and results over any span, and the summaries that make it quick."""
