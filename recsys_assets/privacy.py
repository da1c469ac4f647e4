"""Makes users' text safe to show: e-mail addresses appear nowhere but in the exports."""

import re

EMAIL = re.compile(r"([^\s@,;'\"<>])[^\s@,;\"<>]*@(?=[\w.-]*[^\W\d])([\w-])[\w.-]*")


def mask(text: str) -> str:
    """anna@example.com becomes a***@e***."""
    return EMAIL.sub(r"\1***@\2***", text) if "@" in text else text


def printable(text: str) -> str:
    """Without the control characters by which a name could steer a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
