"""The hearth model: the hearth's state, its course over the next hours, and advice to the shift."""
