"""A model's life in service: when there is enough to train on, how it is doing, and when it wants a successor."""
