"""The real planning and write code, in a small world whose every step a seed decides. See docs/promises.md."""
