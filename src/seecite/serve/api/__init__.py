"""The HTTP API: its routes, what a request may say, and who may call it."""
