"""The service's profiles and schemes, kept between requests so that a redraw fetches no tables."""

from functools import lru_cache

from thzbeam.messages.endpoints import Endpoints
from thzbeam.messages.profiles import ProfileInfo
from thzbeam.physics.radio import RadioModel
from thzbeam.schemes.catalog import find_listing
from thzbeam.schemes.protocol import Scheme
from thzbeam_client.view.requests import Training


class Schemes:
    """Makes each scheme once for each version of a profile."""

    def __init__(self, endpoints: Endpoints) -> None:
        self.endpoints = endpoints
        self._made = lru_cache(maxsize=32)(self._make)

    def find(self, request: Training, profile: ProfileInfo) -> tuple[Scheme, RadioModel]:
        """The scheme asked for, and the radio that it is given."""
        listing = find_listing(request.scheme, profile)
        radio = request.radio.model(tells_noise=profile.kind == "umimo")
        return self._made(request.scheme, profile.name, profile.model_version), listing.radio(radio)

    def _make(self, scheme: str, profile: str, model_version: str) -> Scheme:
        return find_listing(scheme, self.endpoints.profile(profile)).make(self.endpoints, profile)
