"""Beams and codebooks: conventions, and values from a separate simulator."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thzbeam import LinearArray, Obstacle, Scene, load_profile
from thzbeam.physics.array import round_phases, unit_weights
from thzbeam.physics.codebook import AiryCodebook, dft_phases
from thzbeam.schemes.airy.deployment import deployment_of

PAPER = (0.5, 0.0, 0.2, 0.2)


@pytest.mark.parametrize(
    ("obstacle", "receiver", "focusing_db", "airy_db", "index", "conjugate_db"),
    [
        (None, (2.0, 0.3), 13.04, 13.62, (146, 3, 19), 13.71),
        (None, (0.8, -1.5), 7.89, 7.91, (15, 2, 28), 8.07),
        (PAPER, (2.0, 0.3), 5.10, 5.23, (149, 1, 38), 6.36),
        (PAPER, (1.2, -0.5), 10.33, 12.25, (78, 2, 35), 13.23),
        (PAPER, (3.5, 0.1), 0.15, 2.41, (131, 6, 18), 3.29),
        ((1.2, 0.2, 0.8, 0.4), (2.5, -0.1), 8.72, 8.72, (122, 4, 22), 10.05),
    ],
)
def test_gains_match_a_separate_simulator(
    obstacle, receiver, focusing_db, airy_db, index, conjugate_db
):
    codebook = deployment_of(load_profile("airy-paper").settings).codebook
    channel = Scene(100e9, 255, [Obstacle(*obstacle)] if obstacle else []).channel(receiver)[0]
    best, gain = codebook.best(channel)
    gains = [codebook.focusing().best(channel)[1], gain, np.abs(channel).sum() ** 2 / 255]
    got_db = 10 * np.log10(255 * np.array(gains))
    np.testing.assert_allclose(got_db, [focusing_db, airy_db, conjugate_db], atol=0.02)
    assert np.unravel_index(best, codebook.shape) == index


@given(st.integers(8, 21), st.integers(1, 6), st.integers(0, 1000))
def test_the_folded_search_finds_the_dense_maximum(num_elements, num_curvatures, seed):
    rng = np.random.default_rng(seed)
    array = LinearArray(100e9, num_elements, calibration_gain_db=rng.normal(0, 1, num_elements))
    curvatures = 10.0 * (2 * np.arange(num_curvatures) - (num_curvatures - 1))
    book = AiryCodebook(array, np.linspace(-1, 1, 70), np.linspace(0.05, 1, 4), curvatures)
    channel = 1e-20 * rng.standard_normal(2 * num_elements).view(complex)
    dense = np.abs(book.weights(np.arange(len(book))) @ channel) ** 2
    index, gain = book.best(channel)
    assert gain == pytest.approx(dense.max(), rel=1e-5, abs=0)
    assert dense[index] == pytest.approx(gain, rel=1e-9, abs=0)
    np.testing.assert_allclose(book.gains(channel).ravel(), dense, atol=1e-5 * gain)


def test_a_positive_angle_leans_toward_positive_y():
    scene = Scene(100e9, 64)
    above, below = np.abs(
        scene.channel([[10, 3], [10, -3]]) @ unit_weights(scene.array.phases(0.29))
    )
    assert above > 10 * below


def test_a_focusing_beam_gathers_nearly_all_at_its_focus():
    scene = Scene(100e9, 255)
    channel = scene.channel([2 * np.cos(0.05), 2 * np.sin(0.05)])[0]
    field = channel @ unit_weights(scene.array.phases(0.05, 2.0))
    assert abs(field) > 0.99 * np.abs(channel).sum() / np.sqrt(255)


def test_the_dft_sweep_has_one_beam_twice():
    beams = unit_weights(dft_phases(LinearArray(100e9, 255)))
    assert np.linalg.matrix_rank(beams) == 254
    np.testing.assert_allclose(beams[0], beams[-1], atol=1e-12)


@given(st.floats(-1e3, 1e3), st.integers(1, 8))
def test_rounding_takes_the_nearest_shifter_step(phase_rad, bits):
    rounded, step_rad = float(round_phases(phase_rad, bits)), 2 * np.pi / 2**bits
    assert -np.pi <= rounded < np.pi
    assert rounded / step_rad == pytest.approx(round(rounded / step_rad))
    assert abs(np.angle(np.exp(1j * (rounded - phase_rad)))) <= step_rad / 2 + 1e-9


def test_commanded_phases_undo_the_calibration(rng):
    offsets_rad, wanted_rad = rng.uniform(-3, 3, (2, 16))
    array = LinearArray(28e9, 16, calibration_phase_rad=offsets_rad)
    actual = np.exp(1j * (array.command(wanted_rad) + offsets_rad))
    np.testing.assert_allclose(actual, np.exp(1j * wanted_rad))
    np.testing.assert_allclose(array.radiate(array.command(wanted_rad)), actual / 4)
