"""Building prompts and calling the model."""
