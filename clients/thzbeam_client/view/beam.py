"""The first tab's data: one training in the scene on the page."""

from typing import Any

import numpy as np
import tomli_w

from thzbeam.arrays import Floats
from thzbeam.errors import InputError
from thzbeam.messages.airy_settings import AirySettings
from thzbeam.messages.profiles import ProfileInfo
from thzbeam.physics.beams import Beams
from thzbeam.physics.obstacle import Obstacle
from thzbeam.schemes.airy.deployment import deployment_of
from thzbeam.schemes.catalog import find_listing
from thzbeam.schemes.loop import Outcome
from thzbeam_client.emulation.fields import Window, gain_db
from thzbeam_client.emulation.lineup import describe_radio
from thzbeam_client.emulation.scenario import Scenario
from thzbeam_client.emulation.snapshot import Snapshot, parameters_of
from thzbeam_client.view.images import field_image, top_db_of
from thzbeam_client.view.offer import check_scene, window_of
from thzbeam_client.view.requests import SceneRequest
from thzbeam_client.view.schemes import Schemes

_MAX_STEMS = 512
_NO_NOISE_DB = 200.0


def train_beam(request: SceneRequest, schemes: Schemes) -> dict[str, Any]:
    """The scheme's beam and the best focusing beam, with all that was measured on the way."""
    profile = schemes.endpoints.profile(request.profile)
    settings = _checked(request, profile)
    deployment = deployment_of(settings)
    scene = deployment.scene([Obstacle(**each.model_dump()) for each in request.obstacles])
    point_m = request.receiver.x_m, request.receiver.y_m
    snapshot = Snapshot(deployment, scene, point_m)
    walled_in = any(o.loss_db is None and o.contains(np.array(point_m)) for o in scene.obstacles)
    if walled_in or not snapshot.link.exhaustive_gain > 0:
        raise InputError("no signal reaches the receiver; move it out of the obstacle")
    scheme, radio = schemes.find(request, profile)
    outcome = snapshot.train(scheme, radio, request.seed)
    window = window_of(settings, whole_room=request.whole_room)
    reports_db = np.concatenate([round_.power_db for round_ in outcome.rounds])
    reports_db -= np.nanmax(reports_db)
    return {
        "chosen": _beam(snapshot, outcome.beam, window),
        "focusing": _beam(snapshot, snapshot.best_focusing(), window),
        "exhaustive": {
            "gain_db": float(gain_db(snapshot.link.exhaustive_gain, scene.array.num_elements)),
            "num_probes": snapshot.link.num_exhaustive_probes,
        },
        "blockage_ratio": snapshot.blockage_ratio,
        "confidence": outcome.confidence,
        "num_probes": outcome.num_probes,
        "num_rounds": outcome.num_rounds,
        "reports": describe_radio(radio),
        "rounds": _rounds(outcome, reports_db),
        "candidates": _candidates(snapshot, outcome, reports_db),
    }


def scene_toml(request: SceneRequest, profile: ProfileInfo) -> str:
    """The scene as a scenario in which nothing moves yet, for `thzbeam emulate`."""
    _checked(request, profile)
    find_listing(request.scheme, profile)
    place = {"x_m", "y_m"}
    scenario = Scenario.of(
        description="A scene from thzbeam view. Add waypoints to a path to make it move.",
        profile=request.profile,
        duration_s=1.0,
        schemes=[request.scheme],
        radio={"snr_db": _NO_NOISE_DB} | request.radio.model_dump(exclude_none=True),
        ues=[{"path": [request.receiver.model_dump()]}],
        obstacles=[
            {**each.model_dump(exclude=place), "path": [each.model_dump(include=place)]}
            for each in request.obstacles
        ],
    )
    return tomli_w.dumps(scenario.model_dump(exclude_unset=True, exclude_none=True))


def _checked(request: SceneRequest, profile: ProfileInfo) -> AirySettings:
    if not isinstance(profile.settings, AirySettings):
        raise InputError(f"profile {profile.name} is of kind {profile.kind}; give an airy one")
    check_scene(request, profile.settings)
    return profile.settings


def _beam(snapshot: Snapshot, beam: Beams, window: Window) -> dict[str, Any]:
    portrait = snapshot.portray(beam, window)
    return {
        "gain_db": portrait.gain_db,
        "field": field_image(portrait.field, top_db_of(snapshot.scene.array, window)),
        "trajectory": portrait.trajectory_m.round(4).tolist(),
        **parameters_of(beam),
    }


def _rounds(outcome: Outcome, reports_db: Floats) -> list[dict[str, Any]]:
    """Each round's `[probe, report]` pairs. A long sweep gives only the peak of each stretch."""
    rounds, first, stretch = [], 0, -(-len(reports_db) // _MAX_STEMS)
    for round_ in outcome.rounds:
        starts = np.arange(0, len(round_.probes), stretch)
        peaks_db = np.fmax.reduceat(reports_db[first : first + len(round_.probes)], starts)
        reports = np.column_stack([first + starts + 1, peaks_db.round(1)])[~np.isnan(peaks_db)]
        rounds.append(
            {"reports": reports.tolist(), "of_candidates": round_.probes is outcome.candidates}
        )
        first += len(round_.probes)
    return rounds


def _candidates(snapshot: Snapshot, outcome: Outcome, reports_db: Floats) -> list[dict[str, Any]]:
    candidates, swept = outcome.candidates, outcome.steps[-1].sweep
    heard_db = reports_db[-len(candidates) :] if swept else np.full(len(candidates), np.nan)
    return [
        {
            "rank": row + 1,
            "chosen": row == (outcome.rounds[-1].strongest if swept else 0),
            "reported_db": None if np.isnan(heard_db[row]) else float(heard_db[row]),
            "gain_db": true_db,
            **parameters_of(candidates[row : row + 1]),
        }
        for row, true_db in enumerate(snapshot.gains_db(candidates).tolist())
    ]
