"""The form of the bearer key, for the service and its clients alike."""

import re

from thzbeam.errors import InputError


def checked_key(key: str) -> str:
    """`key`, if a header can carry it. An HTTP library's own complaint would quote it."""
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(
            "the API key must be printable ASCII without spaces, and not empty; "
            "for no key, leave THZBEAM_API_KEY unset"
        )
    return key
