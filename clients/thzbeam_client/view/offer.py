"""What the page offers for each of the service's profiles, and the limits on a scene."""

from dataclasses import asdict
from typing import Any

from thzbeam.errors import InputError
from thzbeam.messages.airy_settings import AirySettings
from thzbeam.messages.pair_settings import PairSettings
from thzbeam.messages.profiles import ProfileInfo
from thzbeam.schemes.airy.deployment import deployment_of
from thzbeam.schemes.catalog import listings
from thzbeam_client.emulation import picture
from thzbeam_client.emulation.fields import Window
from thzbeam_client.emulation.lineup import ORIGINS, origin_of
from thzbeam_client.emulation.scenario import bundled_scenarios, read_scenario
from thzbeam_client.view.images import FIELD_MAP, palette
from thzbeam_client.view.requests import MAX_OBSTACLES, SceneRequest

_CLOSE_LENGTH = 0.7
_CLOSE_HALF_HEIGHT = 0.16
"""Of the close window, over the coverage's reach."""


def setup(profiles: list[ProfileInfo]) -> dict[str, Any]:
    """Everything that the page needs before it can ask for anything."""
    return {
        "palette": palette(FIELD_MAP),
        "rooms": [
            {"profile": p.name, "schemes": _schemes(p), **_room(p.name, p.settings)}
            for p in profiles
            if isinstance(p.settings, AirySettings)
        ],
        "pairs": [
            {"profile": p.name, "schemes": _schemes(p)}
            for p in profiles
            if isinstance(p.settings, PairSettings)
        ],
        "scenarios": [
            {"name": name, "description": read_scenario(name).description}
            for name in bundled_scenarios()
        ],
    }


def window_of(settings: AirySettings, *, whole_room: bool) -> Window:
    """The coverage and the array; or, for a closer look, the part of that nearest the array."""
    reach_m, (low_m, high_m) = settings.coverage.x_m[1], settings.coverage.y_m
    half_m = max(_CLOSE_HALF_HEIGHT * reach_m, deployment_of(settings).array.aperture_m)
    if whole_room:
        return Window((0.0, reach_m), (min(low_m, -half_m), max(high_m, half_m)))
    return Window((0.0, _CLOSE_LENGTH * reach_m), (-half_m, half_m))


def check_scene(request: SceneRequest, settings: AirySettings) -> None:
    """Refuse anything outside the room, which bounds the work that one request can cause."""
    room = window_of(settings, whole_room=True)
    named = {f"obstacle {n}": each for n, each in enumerate(request.obstacles, 1)}
    for name, thing in {"the receiver": request.receiver, **named}.items():
        if not (0 < thing.x_m <= room.x_m[1] and room.y_m[0] <= thing.y_m <= room.y_m[1]):
            raise InputError(
                f"{name} is outside the room; give x above 0 and up to {room.x_m[1]:g} m, and y "
                f"from {room.y_m[0]:g} to {room.y_m[1]:g} m"
            )
    deepest_m, highest_m = room.x_m[1] / 2, room.y_m[1] - room.y_m[0]
    for name, obstacle in named.items():
        if obstacle.depth_m > deepest_m or obstacle.height_m > highest_m:
            raise InputError(
                f"{name} is too large; give a depth up to {deepest_m:g} m and a height up to "
                f"{highest_m:g} m"
            )


def _schemes(profile: ProfileInfo) -> list[dict[str, Any]]:
    known = listings(profile)
    return [
        {"name": name, "origin": origin_of(name), "needs_iq": known[name].needs_iq}
        for name in sorted(known, key=lambda name: -ORIGINS.index(origin_of(name)))
    ]


def _room(name: str, settings: AirySettings) -> dict[str, Any]:
    deployment = deployment_of(settings)
    if name == picture.PROFILE:
        obstacles, point_m = [picture.OBSTACLE], picture.RECEIVER_M
    else:
        obstacles, point_m = (
            [*deployment.obstacles],
            (round(0.6 * settings.coverage.x_m[1], 3), 0.0),
        )
    return {
        "aperture_m": deployment.array.aperture_m,
        "close_window": asdict(window_of(settings, whole_room=False)),
        "whole_window": asdict(window_of(settings, whole_room=True)),
        "max_obstacles": MAX_OBSTACLES,
        "obstacles": [asdict(obstacle) for obstacle in obstacles[:MAX_OBSTACLES]],
        "receiver": {"x_m": point_m[0], "y_m": point_m[1]},
    }
