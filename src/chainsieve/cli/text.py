"""Outside text, made safe for a terminal."""

import re

# Control characters, and the marks that reorder or hide text.
UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069]"
REPLACEMENT = "\ufffd"


def printable(text: str) -> str:
    """The text with nothing in it that a terminal would obey."""
    return re.sub(UNPRINTABLE, REPLACEMENT, text)
