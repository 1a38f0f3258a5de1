"""What to do about what was observed. Each rule is a function that returns a decision."""
