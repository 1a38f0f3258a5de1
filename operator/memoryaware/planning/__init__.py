"""A snapshot of one job in, its new status and the actions out. Pure."""
