"""The subcommands, in groups."""
