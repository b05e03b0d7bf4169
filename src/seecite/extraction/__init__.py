"""A table of named fields across files."""
