"""Makes users' text safe to show: addresses and phone numbers appear nowhere but in the exports."""

import json
import re

EMAIL = re.compile(r"([^\s@,;'\"<>])[^\s@,;\"<>]*@(?=[\w.-]*[^\W\d])([\w-])[\w.-]*")
PHONE = re.compile(r"(?<![\w:])(\+\d\d?)(?:[ ().-]{0,2}\d){6,13}\b")
PHONE_WITHOUT_PLUS = re.compile(r"[\d(](?:[ ().-]{0,2}\d){9,14}")


def mask(text: str) -> str:
    """anna@example.com becomes a***@e***, and +447700900123 becomes +44***."""
    text = EMAIL.sub(r"\1***@\2***", text) if "@" in text else text
    return PHONE.sub(r"\1***", text) if "+" in text else text


def mask_user(user_id: str) -> str:
    """Unlike an item's barcode, a user's id of ten digits or more may be a phone number."""
    return f"{user_id[:2]}***" if PHONE_WITHOUT_PLUS.fullmatch(user_id) else mask(user_id)


def printable(text: str) -> str:
    """Without the control characters by which a name could steer a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def quoted(text: str) -> str:
    """As a string of TOML, so that a name cannot add a setting to the lines that a message
    offers."""
    return json.dumps(text, ensure_ascii=False)
