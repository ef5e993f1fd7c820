"""The REST API and the page that it serves."""
