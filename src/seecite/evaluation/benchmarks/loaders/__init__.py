"""A loader for each public benchmark."""
