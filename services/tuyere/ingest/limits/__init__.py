"""Checking the limits on tags, as a part of reception. Those on a model's figures are a part of its step."""
