"""The free profile: a strong model records its own evidence and reasons from it."""
