"""Ranking a library's items for a query."""
