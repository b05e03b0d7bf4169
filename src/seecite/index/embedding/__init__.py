"""Encoders, which turn text and pictures into vectors."""
