"""When a model is trained, how it is doing in service, and when it needs a successor."""
