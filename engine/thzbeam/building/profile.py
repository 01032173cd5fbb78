"""A profile of either simulated kind, from its settings."""

from pathlib import Path
from typing import Any

from thzbeam.building.airy import build_airy
from thzbeam.errors import InputError
from thzbeam.messages.profiles import Settings
from thzbeam.parallel import Workers
from thzbeam.profiles.store import Profile
from thzbeam.progress import Track


def build_profile(
    name: str, settings: Settings, workers: Workers, track: Track, checkpoints: Path
) -> Profile[Any]:
    """The finished profile, with its held-out report in `quality["report"]`."""
    if settings.kind == "airy":
        return build_airy(name, settings, workers, track, checkpoints)
    if settings.kind == "umimo":
        from thzbeam.building.pair import build_umimo

        return build_umimo(name, settings, workers, track, checkpoints)
    raise InputError("kind: a measured profile is made from recordings; use thzbeam fit")
