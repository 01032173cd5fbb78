"""One training in one scene, with the true figures that it is shown against."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from thzbeam.arrays import Complexes, Floats
from thzbeam.physics.beams import Beams, Codewords, Weights
from thzbeam.physics.codebook import AiryCodebook
from thzbeam.physics.radio import Link, Radio, RadioModel
from thzbeam.physics.scene import Scene
from thzbeam.physics.trajectory import Trajectory
from thzbeam.schemes.airy.deployment import Deployment
from thzbeam.schemes.loop import Outcome, play
from thzbeam.schemes.protocol import Scheme
from thzbeam_client.emulation.fields import GainMap, Window, gain_db, map_gain, ridge


@dataclass(frozen=True, eq=False)
class Portrait:
    """One beam in a scene."""

    gain_db: float
    """At the receiver."""
    field: GainMap
    trajectory_m: Floats
    """`(points, 2)`: a bent codeword's caustic, a straight one's axis, or a free beam's crest."""


class Snapshot:
    """A receiver in a scene that stands still."""

    def __init__(self, deployment: Deployment, scene: Scene, point_m: tuple[float, float]) -> None:
        self.scene, self.point_m = scene, point_m
        self.link: Link = deployment.link(scene.channel(point_m)[0])
        self.blockage_ratio = float(scene.blockage_ratio(point_m)[0])
        self._codebook = deployment.codebook

    def train(self, scheme: Scheme, radio: RadioModel, seed: int) -> Outcome:
        return play(scheme, Radio(self.link, radio, np.random.default_rng(seed)))

    def best_focusing(self) -> Codewords:
        """The strongest codeword without curvature."""
        shape = self._codebook.shape
        book = self._codebook if shape[2] % 2 else self._codebook.focusing()
        straight = Codewords(book, np.arange(book.shape[2] // 2, len(book), book.shape[2]))
        row = int(self.link.gains(straight).argmax())
        return straight[row : row + 1]

    def gains_db(self, beams: Beams) -> Floats:
        return gain_db(self.link.gains(beams), self.scene.array.num_elements)

    def portray(self, beam: Beams, window: Window) -> Portrait:
        field = map_gain(self.scene, weights_of(beam), window)
        path_m = (
            self._path(**shape) if (shape := parameters_of(beam)) else ridge(field, self.point_m)
        )
        return Portrait(float(self.gains_db(beam)[0]), field, path_m)

    def _path(self, angle_rad: float, distance_m: float, curvature_per_m: float) -> Floats:
        if not curvature_per_m:
            return np.outer([0, distance_m], [np.cos(angle_rad), np.sin(angle_rad)])
        caustic_m = Trajectory(self.scene.array, angle_rad, distance_m, curvature_per_m).caustic_m
        # The caustic starts where the ray from one end of the array touches it.
        end_m = 0.0, -np.sign(curvature_per_m) * self.scene.array.aperture_m / 2
        return np.vstack([end_m, caustic_m[caustic_m[:, 0] < 4 * self.point_m[0]]])


def weights_of(beam: Beams) -> Complexes:
    """The weights of one of an array's beams."""
    return np.asarray(cast(Weights | Codewords, beam).weights[0])


def parameters_of(beam: Beams) -> dict[str, float]:
    """A codeword's angle, distance and curvature by name; nothing for a free beam."""
    if not (isinstance(beam, Codewords) and isinstance(beam.book, AiryCodebook)):
        return {}
    values = (float(value[0]) for value in beam.book.parameters(beam.indices))
    return dict(zip(("angle_rad", "distance_m", "curvature_per_m"), values, strict=True))
