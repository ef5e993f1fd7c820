"""The furnaces' results and readings over a span of time."""
