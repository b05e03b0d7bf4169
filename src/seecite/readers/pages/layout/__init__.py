"""From positioned words to blocks in reading order."""
