"""The two ends that a UM-MIMO profile describes."""

from functools import lru_cache

from thzbeam.errors import InputError
from thzbeam.messages.endpoints import Endpoints
from thzbeam.messages.pair_settings import PairSettings
from thzbeam.physics.array import LinearArray
from thzbeam.physics.pairs import End, Ends


def ends_of(settings: PairSettings) -> Ends:
    """A profile's arrays. Equal settings share one object, and so its tables."""
    return _ends_of(settings.model_dump_json())


def served_ends(endpoints: Endpoints, profile_name: str) -> Ends:
    """The arrays of a profile behind some endpoints."""
    settings = endpoints.profile(profile_name).settings
    if not isinstance(settings, PairSettings):
        raise InputError(f"profile {profile_name} is of kind {settings.kind}; give a umimo one")
    return ends_of(settings)


@lru_cache(maxsize=8)
def _ends_of(settings_json: str) -> Ends:
    settings = PairSettings.model_validate_json(settings_json)
    tx, rx = settings.array, settings.rx_array or settings.array
    return Ends(
        End(LinearArray(**tx.model_dump()), cuts_power=settings.transmit_power == "cut"),
        End(LinearArray(**rx.model_dump())),
    )
