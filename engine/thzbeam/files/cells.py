"""Numbers as people and programs write them."""

import re
import unicodedata
from math import nan

from thzbeam.errors import InputError

_UNHEARD = frozenset({"", "na", "n/a", "#n/a", "null", "none"})
_IMAGINARY_UNIT = re.compile(r"i(?=\)?$)")
_SPACED_SIGN = re.compile(r"\s*([+-])\s*")
_MAX_SHOWN = 30


def number(cell: str) -> float | complex | None:
    """A cell's value: NaN if it marks an unheard beam, None if it is text."""
    try:
        return float(cell)
    except ValueError:
        pass
    text = unicodedata.normalize("NFKC", cell).strip().lower()
    if text in _UNHEARD:
        return nan
    text = _SPACED_SIGN.sub(r"\1", text.replace("\N{MINUS SIGN}", "-")).replace("+-", "-")
    text = _IMAGINARY_UNIT.sub("j", text)
    try:
        # Python reads a lone "j" as a number and "(5)" as 5, which an accountant means as -5.
        return complex(text) if "j" in text and len(text) > 1 else float(text)
    except ValueError:
        return None


def not_a_number(place: str, cell: object) -> InputError:
    """The error for a cell that holds no number."""
    shown = repr(cell)[:_MAX_SHOWN]
    return InputError(
        f"{place}: {shown} is not a number; write it like -61.5 or 1+2i, with no unit or "
        "thousands separator, or leave it empty for an unheard beam"
    )
