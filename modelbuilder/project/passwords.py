"""The password in a database's address, which is never saved or shown."""

import re
from urllib.parse import unquote

_ADDRESS = re.compile(r"[a-z][\w+.:-]+:/", re.IGNORECASE)
_NAME = r"\w*(?:password|passwd|pwd)"
# As an option of the URL; then as part of an ODBC or JDBC string, which may be percent-encoded.
_OPTIONS = re.compile(
    rf"(?P<name>[?&]{_NAME}=)[^&]*"
    rf"|(?P<part>(?:[;=]|%3B)(?:[ +]|%20)*{_NAME}(?:=|%3D))(?:\{{.*?\}}|%7B.*?%7D|(?:(?!%3B)[^&;])*)",
    re.IGNORECASE | re.DOTALL,
)
# People do not escape their passwords, so one runs to the last "@". A URL that was made a `Path` has only one slash.
_AFTER_USER = re.compile(r"^([^/]+://?(?!/)[^:/]*):.*(?=@)", re.DOTALL)
# A password runs to the last "@", unless that is part of a password that is given as an option.
_PASSWORD = r"(?P<password>(?:(?![?&;](?i:\w*(?:password|passwd|pwd))=).)*)"
_LOGIN_OPTION = re.compile(r"(?<=[?&])(?:password|passwd|pwd)=([^&]*)&?", re.IGNORECASE)
_URL = re.compile(rf"(?P<start>[a-z][\w+]+://)(?:(?P<user>[^:/]*):{_PASSWORD}(?=@))?(?P<rest>.*)", re.DOTALL)


def without_password(text: str) -> str:
    """Return a database's address without its password, and any other text as it is."""
    if not _ADDRESS.match(text):
        return text
    return _AFTER_USER.sub(r"\1", _OPTIONS.sub(r"\g<name>\g<part>", text))


def split_address(text: str) -> tuple[str | None, str | None]:
    """Return a database's URL without the user's password, and that password. Either is None if there is none."""
    if not (url := _URL.fullmatch(text)):
        return None, None
    rest, password = url["rest"], url["password"]
    if option := _LOGIN_OPTION.search(rest):
        rest, password = (rest[: option.start()] + rest[option.end() :]).rstrip("?&"), option[1] or password
    return url["start"] + (url["user"] or "") + rest, unquote(password or "") or None
