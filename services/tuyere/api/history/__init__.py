"""The furnaces over a span of time."""
