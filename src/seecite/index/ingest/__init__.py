"""Indexing: finding the files that have changed, reading them and writing their rows."""
