"""What a person is shown in either profile: an answer, else a passage, else "not found", each with its caveats."""
