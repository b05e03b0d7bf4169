"""The answering model: one protocol, in process or on a server."""
