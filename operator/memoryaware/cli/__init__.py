"""kubectl maj."""
