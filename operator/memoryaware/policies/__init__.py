"""What a MemoryPolicy decides about pods that others made. Pure: no I/O and no clock."""
