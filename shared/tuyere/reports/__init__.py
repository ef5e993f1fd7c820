"""Results as text, as tables, and as HTML reports that need no other file."""
