"""Checks that tie an answer to its sources: its quotes, its numbers and a model's verdict."""
