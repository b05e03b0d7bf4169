"""Files to items, and items to pixels."""
