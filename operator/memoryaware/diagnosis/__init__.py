"""Evidence in, what happened out. Pure."""
