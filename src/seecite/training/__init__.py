"""Improving a model on a library: trajectories, supervised training and reinforcement learning."""
