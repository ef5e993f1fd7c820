"""Checking the limits on tags, as a part of reception. Those on the index and forecasts are in `status.limits`."""
