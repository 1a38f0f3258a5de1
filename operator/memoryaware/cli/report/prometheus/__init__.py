"""Rebuilding batch pods that are gone: `reading` gathers what the `series` say, and `pods` makes pods of it."""
