"""An answer as one self-contained page."""
