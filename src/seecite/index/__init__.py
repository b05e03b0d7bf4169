"""The stored library: keeping it in step with the files, and searching it."""
