"""Cause, history and ceilings in, the next size out. Pure."""
