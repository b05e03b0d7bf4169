"""Documents whose text flows: each is turned into blocks, and blocks into items."""
