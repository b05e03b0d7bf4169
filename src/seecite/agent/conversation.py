"""The earlier turns of a conversation, from which a profile restates a follow-up."""

Turn = tuple[str, str]
"""An earlier question and its answer."""

RECENT_TURNS = 6
