"""The public contract: resources, names, causes and quantities."""
