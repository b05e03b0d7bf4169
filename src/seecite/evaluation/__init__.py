"""Measuring the agent on labelled questions."""
