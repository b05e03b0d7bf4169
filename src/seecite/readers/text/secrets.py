"""Keeping keys and passwords out of the library. Every line keeps its number."""

import re

_LEFT_OUT = "[secret left out]"
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:\s|\\n|[\w-]+: .*|[A-Za-z0-9+/=]{16,})++"
    r"(?:[A-Za-z0-9+/=\s\\]{0,40}-----END[A-Z ]+-----)?"
)
_NAME = (
    r"(?:passw(?:or)?d|passphrase|secret|(?:api|access|private|secret|account)[_-]?key"
    r"|(?:api|access|auth|refresh|bot)[_-]?token)"
)
_QUOTED = re.compile(
    rf"""({_NAME}["']?[ \t]{{0,20}}(?:=>?|:=?)[ \t]{{0,20}}(["']))(?:(?!\2)[^\\\n]|\\.){{1,4000}}+(?=\2)""", re.I
)
_BARE = re.compile(rf"""({_NAME}(?:[ \t]{{0,20}}[=:][ \t]{{0,20}}|>))[^\s"'<{{\[$|>][^\s<;&"]*""", re.I)
_VARIABLE = re.compile(r"""((?:PASSWORD|SECRET|_KEY|_TOKEN)=)[^\s"'$\[][^\s;]*""")
_IN_ADDRESS = re.compile(r"(://[^\s:/@]{1,100}:)[^\s/@]{1,200}(?=@)")
_BEARER = re.compile(r"(Bearer )[\w.~+/=-]{20,}")


def without_keys(text: str) -> str:
    """Any text, less the private keys in it."""
    return _PRIVATE_KEY.sub(lambda key: _LEFT_OUT + "\n" * key[0].count("\n"), text)


def without_secrets(text: str, is_program: bool = False) -> str:
    """Less also the values that are named as passwords or tokens. In a program, only literals are values."""
    text = without_keys(text)
    for pattern in (_IN_ADDRESS, _BEARER):
        text = pattern.sub(rf"\1{_LEFT_OUT}", text)
    # Looking for the names first is many times quicker than the patterns.
    lowered = text.lower()
    if any(word in lowered for word in ("passw", "passphrase", "secret", "key", "token")):
        for pattern in (_QUOTED, _VARIABLE if is_program else _BARE):
            text = pattern.sub(rf"\1{_LEFT_OUT}", text)
    return text
