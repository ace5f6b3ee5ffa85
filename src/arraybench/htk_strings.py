"""HTK's quoting of names, shared by its label and model files."""

import re

STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
"""A pattern for one quoted name."""

_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")


def quoted(name: str) -> str:
    """A name as HTK reads it, whatever it holds."""
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquoted(token: str) -> str:
    """The name in a token. HTK writes each byte beyond ASCII as an octal escape."""
    if re.fullmatch(STRING, token):
        token = token[1:-1]
    plain = _ESCAPE.sub(
        lambda match: bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1], token.encode()
    )
    return plain.decode(errors="backslashreplace")
