"""The optional node agent."""
