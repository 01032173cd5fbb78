"""Check the simulator against beams that another group optimised in a simulator of its own.

The scenes and beams are from Princeton's SWAN Lab (doi:10.1038/s41467-025-62443-0;
github.com/PrincetonUniversity/AiryBeamOptimization-SWANLAB). They are not part of this project.

    python benchmarks/princeton.py scenes.csv
"""

import argparse
from pathlib import Path

import numpy as np

from thzbeam import LinearArray, Obstacle, Scene
from thzbeam.arrays import Complexes, Floats
from thzbeam.physics.array import unit_weights
from thzbeam_cli.terminal import print_table, track

FREQUENCY_HZ = 120e9
NUM_ELEMENTS = 161  # A 0.2 m aperture at half a wavelength.
RECEIVER_OFFSETS_M = np.linspace(-0.0125, 0.0125, 21)
NUM_COLUMNS = 11
NUM_ITERATIONS = 50


def focus_on(array: LinearArray, distance_m: float, angle_rad: float) -> Floats:
    """The exact spherical phases that their beams use, where ours are second-order."""
    x_m, y_m = distance_m * np.cos(angle_rad), distance_m * np.sin(angle_rad)
    return array.wavenumber_per_m * np.hypot(x_m, y_m - array.y_m)


def free_phases(channels: Complexes) -> Floats:
    """Phases that maximise the power summed over the rows, by alternating projection."""
    weights = np.linalg.svd(channels, full_matrices=False)[2][0].conj()
    for _ in range(NUM_ITERATIONS):
        weights = unit_weights(np.angle(channels.conj().T @ (channels @ weights)))
    return np.angle(weights)


def check(row: Floats) -> tuple[float, float, float]:
    """Their beam's and our free beam's gain over focusing in dB, and our blockage less theirs."""
    x_m, y_m, blockage, _, curvature_per_m, beyond_m, aside_deg = row[4:]
    scene = Scene(FREQUENCY_HZ, NUM_ELEMENTS, [Obstacle(*row[:4])])
    channels = scene.channel([[x_m, y_m + offset_m] for offset_m in RECEIVER_OFFSETS_M])
    range_m, angle_rad = np.hypot(x_m, y_m), np.arctan2(y_m, x_m)
    theirs = focus_on(scene.array, range_m + beyond_m, angle_rad + np.radians(aside_deg))
    beams = [
        focus_on(scene.array, range_m, angle_rad),
        theirs + scene.array.phases(0.0, np.inf, curvature_per_m),
        free_phases(channels),
    ]
    powers = (np.abs(channels @ unit_weights(beams).T) ** 2).sum(axis=0)
    theirs_db, free_db = 10 * np.log10(powers[1:] / powers[0])
    return theirs_db, free_db, scene.blockage_ratio([x_m, y_m])[0] - blockage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", type=Path, help="their CSV file, one scene a row")
    parser.add_argument("--first", type=int, help="use only so many rows")
    arguments = parser.parse_args()
    try:
        rows = np.loadtxt(arguments.scenes, delimiter=",", ndmin=2)[: arguments.first]
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if not len(rows) or rows.shape[1] != NUM_COLUMNS:
        parser.error(f"got {rows.shape[0]} rows of {rows.shape[1]}; give rows of {NUM_COLUMNS}")
    results = [check(row) for row in track(rows, "Simulating scenes", len(rows))]
    theirs_db, free_db, blockage_error = np.transpose(results)
    leads_db = {
        "Their Airy beam over focusing": theirs_db,
        "Our free beam over focusing": free_db,
        "Our free beam over theirs": free_db - theirs_db,
    }
    print_table(
        f"{len(rows)} scenes",
        ("Comparison", "Mean (dB)", "Least (dB)", "Scenes ahead"),
        ((n, f"{v.mean():.2f}", f"{v.min():.2f}", f"{(v > 0).sum()}") for n, v in leads_db.items()),
    )
    print(f"Blockage ratios differ from theirs by {np.abs(blockage_error).mean():.4f} on average")


if __name__ == "__main__":
    main()
