"""What stands behind an endpoint for one profile."""

from collections.abc import Sequence
from typing import Any, Protocol

from thzbeam.arrays import Floats


class Responder(Protocol):
    """Answers one kind of request from one profile. Built from that profile alone."""

    @property
    def methods(self) -> Sequence[str]: ...

    @property
    def probe_sets(self) -> Sequence[str]: ...

    def respond(self, request: Any) -> dict[str, Any]:
        """The answer's fields as plain JSON values, which the service writes out directly."""

    def probe_phases(self, probe_set: str) -> Floats:
        """Shifter settings `(probes, elements)` of one of `probe_sets`."""

    def examples(self) -> dict[str, dict[str, Any]]:
        """Titled request bodies that work. Answering them all warms every method."""
