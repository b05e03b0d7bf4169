"""The guided profile: the engine holds the control flow, and a small model gives short answers."""
