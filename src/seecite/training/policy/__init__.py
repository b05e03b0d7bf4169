"""The model in training: its weights, its prompts, and the log-probabilities of its replies."""
