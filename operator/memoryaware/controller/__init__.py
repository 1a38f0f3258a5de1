"""The operator process: watches, cache, queue, leadership, and carrying out plans."""
