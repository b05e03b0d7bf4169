"""The actions that every policy can take."""
