"""The source for a historian, and for any other table or query."""
