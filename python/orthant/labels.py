"""Users' text, as a picture or a page can show it."""

import re

MOST_LABEL_CHARACTERS = 80
# XML allows few of the control characters, and fonts have none of them.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Those characters are written as in Python, such as ``\\x1b``."""
    return UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text)


def fitted(text: str) -> str:
    """For a picture, in which a long label would leave no room for the data. Labels often differ at their ends."""
    half = MOST_LABEL_CHARACTERS // 2
    return printable(text if len(text) <= MOST_LABEL_CHARACTERS else f"{text[:half]}…{text[-half:]}")
