"""The operator beside the built-in Job controller, on one API server. See docs/performance.md."""
