"""Statistics of a furnace's history, on arrays that have a value or NaN for each of its equal steps."""
