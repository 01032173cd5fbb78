"""The demo's picture: the beam that the service chose, bending past an obstacle."""

from itertools import count
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle

from thzbeam.errors import InputError
from thzbeam.evaluation.style import FIELD_COLOURS, save_figure
from thzbeam.messages.endpoints import Endpoints
from thzbeam.physics.obstacle import Obstacle
from thzbeam.physics.radio import RadioModel
from thzbeam.schemes.airy.endpoint import deployment_at
from thzbeam.schemes.catalog import find_listing
from thzbeam_client.emulation.fields import Window
from thzbeam_client.emulation.snapshot import Portrait, Snapshot

PROFILE = "airy-paper"
OBSTACLE = Obstacle(x_m=1.2, y_m=-0.05, depth_m=0.1, height_m=0.4)
RECEIVER_M = (1.68, 0.24)

_SCHEME = "compact-codewords"
_WINDOW = Window((0.0, 2.3), (-0.28, 0.42))
_RANGE_DB = (-15.0, 13.0)
_FORMATS = (".png", ".jpg", ".pdf", ".svg")
_MARK = "#5FE3FF"


def check_picture(path: Path) -> None:
    """Refuse, before any work is done, a path that no picture can be saved to."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"picture: got {path}; give a name ending in {', '.join(_FORMATS)}")
    path.parent.mkdir(parents=True, exist_ok=True)


def save_beam_picture(endpoints: Endpoints, path: Path, seed: int) -> Path:
    """Train from powers past an unknown obstacle, and draw it under a name not yet taken."""
    deployment = deployment_at(endpoints, PROFILE)
    snapshot = Snapshot(deployment, deployment.scene([OBSTACLE]), RECEIVER_M)
    scheme = find_listing(_SCHEME, endpoints.profile(PROFILE)).make(endpoints, PROFILE)
    outcome = snapshot.train(scheme, RadioModel(30.0, "power", 1.0), seed)
    beams = {
        f"Airy beam chosen by the service from {outcome.num_probes} power reports": outcome.beam,
        "Best focusing beam": snapshot.best_focusing(),
    }
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    while path.exists():
        path = next(numbered)
    with save_figure(path, (6.8, 4.3)) as figure:
        panels = figure.subplots(len(beams), sharex=True)
        for axes, (title, beam) in zip(panels, beams.items(), strict=True):
            portrait = snapshot.portray(beam, _WINDOW)
            image = _draw(axes, portrait, deployment.array.aperture_m)
            axes.set_title(f"{title}: {portrait.gain_db:.1f} dB at the receiver", loc="left")
        panels[-1].set_xlabel("x (m)")
        figure.colorbar(image, ax=panels, label="Gain (dB)", aspect=35, pad=0.02)
    return path


def _draw(axes: Axes, portrait: Portrait, aperture_m: float) -> AxesImage:
    field = portrait.field
    image = axes.imshow(
        field.gain_db.T,
        FIELD_COLOURS,
        origin="lower",
        extent=(*field.window.x_m, *field.window.y_m),
        vmin=_RANGE_DB[0],
        vmax=_RANGE_DB[1],
    )
    corner_m = OBSTACLE.x_range_m[0], OBSTACLE.y_range_m[0]
    axes.add_patch(Rectangle(corner_m, OBSTACLE.depth_m, OBSTACLE.height_m, color="#8B97AD"))
    axes.plot(*portrait.trajectory_m.T, "--", color=_MARK, linewidth=1)
    axes.plot([0, 0], [-aperture_m / 2, aperture_m / 2], color=_MARK, linewidth=5)
    axes.plot(*RECEIVER_M, "o", markersize=9, markerfacecolor="none", markeredgecolor="white")
    axes.annotate(
        "Receiver", RECEIVER_M, (0, 9), textcoords="offset points", ha="center", c="white"
    )
    axes.set(xlim=_WINDOW.x_m, ylim=_WINDOW.y_m, ylabel="y (m)")
    axes.grid(False)
    return image
