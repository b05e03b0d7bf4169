"""The `seecite` command."""
