"""MM-R2's KnowledgeMap: a library's items, grouped by topic."""
