"""VimRAG's memory graph and its budget of pixels."""
