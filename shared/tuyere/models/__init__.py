"""What all kinds of model share: the protocol, model files and the life cycle."""
