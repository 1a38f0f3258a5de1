"""The real planning and write code, in a world whose every step a seed decides. See docs/architecture.md#promises."""
