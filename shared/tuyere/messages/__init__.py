"""The messages on the topics, and the results that the services make of them."""
