"""Sampling replies in batches, in this process or on a model server."""
