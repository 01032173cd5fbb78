import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import combinations

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thzbeam import InputError, Predictor, ProfileError, load_profile
from thzbeam.building import measured
from thzbeam.evaluation.measured import nearest_neighbours, summarise_candidates
from thzbeam.files.recordings import Recordings
from thzbeam.learning.measured.confidence import memorise
from thzbeam.learning.measured.ensemble import Effort
from thzbeam.learning.measured.lessons import Lessons, beam_losses_db
from thzbeam.learning.measured.perceptron import backpropagate
from thzbeam.learning.measured.probe_choice import choose_probes
from thzbeam.parallel import IN_PROCESS
from thzbeam.schemes.measured_model import MeasuredModel, Perceptrons, Ranker, amplitudes, features


@pytest.fixture(scope="module")
def model(bench):
    return MeasuredModel.from_arrays(bench.array)


@pytest.fixture(scope="module")
def ask(bench):
    return partial(Predictor([bench]).measured_candidates, profile="bench")


@pytest.fixture(scope="module")
def other_day(bench, record):
    sweeps_db, probes_db = record(2, num_sweeps=1500, noise=0.05)
    return beam_losses_db(sweeps_db), probes_db[:, bench.settings.probes], probes_db


def test_auto_is_the_one_method(ask, other_day):
    answers = [ask(power_db=other_day[1][0], method=name) for name in (None, "auto", "ensemble")]
    assert answers[0] == answers[1] == answers[2]
    assert answers[0].method == "ensemble"


def test_it_halves_the_baselines_misses_on_a_noisier_day(model, record, other_day):
    losses_db, chosen_db, probes_db = other_day
    known_sweeps_db, known_probes_db = record(1)
    known = known_probes_db[:, :6], beam_losses_db(known_sweeps_db)
    baseline = summarise_candidates(losses_db, nearest_neighbours(*known, probes_db[:, :6], 3))
    ours = summarise_candidates(losses_db, model.rank(chosen_db, 3).indices)
    assert ours["miss_share"] <= baseline["miss_share"] / 2
    assert baseline["miss_share"] > 0.02


@pytest.mark.parametrize("top", [1, 3])
def test_confident_answers_are_right_on_a_noisier_day(model, other_day, top):
    ranking = model.rank(other_day[1], top)
    summary = summarise_candidates(other_day[0], ranking.indices, ranking.confidence)
    assert summary["confident_share"] > 0.1
    assert summary["confident_hit_share"] >= 0.9


@pytest.mark.parametrize("num_averaged", [1, 4, 64, 4096])
def test_noise_is_not_trusted(model, rng, num_averaged):
    noise_db = 10 * np.log10(rng.gamma(num_averaged, size=(5000, 6)))
    # The radii admit 1%, which 4,000 draws there and 5,000 here know to about 0.2%.
    assert (model.rank(noise_db, 3).confidence >= 0.5).mean() < 0.016
    assert model.rank(np.zeros((1, 6)), 3).confidence[0] < 0.5


def test_with_many_probes_no_noise_passes_and_real_sweeps_do(record, rng):
    first, second = (np.hstack(record(seed)) for seed in (1, 2))
    memory = memorise(Lessons.of(first[:, :24], first), rng)
    noise = rng.rayleigh(size=(2000, 36))
    assert memory.familiarity(features(noise, 0)).max() < 0.5
    assert (memory.familiarity(features(amplitudes(second), 0)) == 1).mean() > 0.99


@given(row=st.integers(0, 1499), offset_db=st.floats(-2000, 2000))
def test_offset_and_unit_change_nothing(ask, other_day, row, offset_db):
    power_db = other_day[1][row]
    plain = ask(power_db=power_db)
    shifted_db = power_db + offset_db
    for moved in (ask(power_db=shifted_db), ask(power_linear=10 ** (shifted_db / 10))):
        assert [c.index for c in moved.candidates] == [c.index for c in plain.candidates]
        assert moved.confidence == pytest.approx(plain.confidence, abs=2e-4)


def test_the_floor_may_arrive_as_null(model, other_day):
    losses_db, power_db, _ = other_day
    rows = (power_db == -100).any(axis=1)
    ranking = model.rank(np.where(power_db == -100, np.nan, power_db)[rows], 3)
    assert rows.sum() > 30
    assert summarise_candidates(losses_db[rows], ranking.indices)["miss_share"] < 0.1


@pytest.mark.parametrize("top", [1, 3, 6, 7, 24, 99])
def test_candidates_are_distinct_ranked_and_no_likelier_than_their_set(ask, other_day, top):
    answer = ask(power_db=other_day[1][5], top=top)
    chances = [candidate.probability for candidate in answer.candidates]
    assert len({candidate.index for candidate in answer.candidates}) == min(top, 24)
    assert chances == sorted(chances, reverse=True)
    assert chances[0] <= answer.confidence


def test_candidates_cover_jointly_as_a_search_of_all_pairs_would():
    # Beam 1 is the best single bet, yet the best pair does without it.
    losses_db = np.array(
        [[0, 0, 9, 9], [0, 9, 9, 9], [9, 0, 0, 9], [9, 9, 0, 9], [9, 9, 9, 0]], "f4"
    )
    weights = np.array([0.3, 0.2, 0.3, 0.15, 0.05])
    layer = np.stack([np.zeros(5), np.log(weights)]).astype("f4")[None]
    ranker = Ranker(Perceptrons([layer]), losses_db, np.arange(6))
    covered = {
        pair: weights @ (losses_db[:, pair] < 1).any(1) for pair in combinations(range(4), 2)
    }
    pair, single = (ranker(np.zeros((1, 1), "f4"), top) for top in (2, 1))
    assert tuple(pair.indices[0]) == max(covered, key=covered.get) == (0, 2)
    np.testing.assert_allclose([*pair.probabilities[0], *pair.confidence], [0.5, 0.45, 0.95], 1e-5)
    assert single.indices.tolist() == [[1]]


def test_the_gradient_matches_finite_differences(rng):
    layers = [rng.standard_normal(shape) / 2 for shape in [(4, 5), (6, 5), (6, 3)]]
    inputs, targets = rng.standard_normal((7, 3)), rng.dirichlet(np.ones(3), 7)
    slopes = [np.empty_like(layer) for layer in layers]
    backpropagate(layers, inputs, targets, slopes)
    nudges = [1e-6 * rng.standard_normal(layer.shape) for layer in layers]

    def loss(sign):
        moved = [(layer + sign * nudge)[None] for layer, nudge in zip(layers, nudges, strict=True)]
        return -(targets * np.log(Perceptrons(moved)(inputs))).sum()

    predicted = sum((slope * nudge).sum() for slope, nudge in zip(slopes, nudges, strict=True))
    assert (loss(1) - loss(-1)) / 2 == pytest.approx(predicted, rel=1e-5)


def test_probes_that_carry_nothing_are_not_chosen(record, rng):
    sweeps_db, probes_db = record(1)
    dead = [1, 4, 7, 10]  # What even spacing would take.
    probes_db[:, dead] = rng.normal(-75, 4, (len(probes_db), 4))
    probes = choose_probes(Lessons.of(sweeps_db, probes_db), 4, Effort(2, 15_000), rng, IN_PROCESS)
    assert not set(probes) & set(dead)


def test_the_report_is_on_sweeps_that_were_not_learnt(record, quick_options):
    sweeps_db, probes_db = record(1, num_sweeps=200)
    sweeps_db[150:] = np.roll(sweeps_db[150:], 12, axis=1)
    recordings = Recordings(sweeps_db, probes_db[:, :6], np.repeat([0, 1], [150, 50]))
    profile = measured.build_measured("moved", recordings, quick_options(6))
    assert (profile.quality["held_out"], profile.quality["num_held_out"]) == ("the last file", 50)
    assert all(row["miss_share"] > 0.7 for row in profile.quality["report"])
    ranking = MeasuredModel.from_arrays(profile.array).rank(probes_db[:, :6], 3)
    assert ranking.confidence.max() < 0.9


def test_the_command_fits_files_and_the_seed_fixes_the_model(
    run, record, quick_options, monkeypatch
):
    monkeypatch.setattr(measured, "FitOptions", quick_options)
    sweeps_db, _ = record(1, num_sweeps=120)
    linear = np.where(sweeps_db > -100, 10 ** (sweeps_db / 10), 0)
    np.savetxt("day.csv", linear, delimiter=",")
    command = ["fit", "day.csv", "--num-probes", 8, "--unit", "linear", "--out", "profiles/lab"]
    summary = run(*command, "--json").json
    profile = load_profile("profiles/lab")
    assert summary["probes"] == profile.settings.probes == sorted(set(summary["probes"]))
    assert [row["num_probes"] for row in summary["report"]] == [5, 5, 8, 8, 11, 11]
    monkeypatch.setattr("thzbeam.parallel.usable_cores", lambda: 1)
    assert "--overwrite" in run(*command).failure
    assert "nearest-neighbours" in run(*command, "--overwrite").out
    assert load_profile("profiles/lab") == profile


def test_beams_that_are_never_heard_are_not_probed(record, quick_options):
    sweeps_db, _ = record(1, num_sweeps=200)
    sweeps_db[:, [3, 9, 15, 21]] = -np.inf  # All that the baseline would measure.
    profile = measured.build_measured("deaf", Recordings.of(sweeps_db), quick_options(4))
    assert not {3, 9, 15, 21} & set(profile.settings.probes)


def test_probe_sweeps_may_lie_in_the_same_file(run, record, quick_options, monkeypatch):
    monkeypatch.setattr(measured, "FitOptions", quick_options)
    monkeypatch.setattr("thzbeam.parallel.usable_cores", lambda: 1)
    sweeps_db, probes_db = record(1, num_sweeps=120)
    np.savez("log.npz", dft=sweeps_db, pn=probes_db[:, :3])
    names = ["--variable", "dft", "--probe-variable", "pn"]
    run("fit", "log.npz", *names, "--num-probes", 3, "--unit", "db", "--out", "lab")
    settings = load_profile("lab").settings
    assert (settings.num_beams, settings.num_probe_columns, settings.probes) == (24, 3, [0, 1, 2])


@pytest.mark.parametrize(
    ("num_sweeps", "change", "num_probes", "message"),
    [
        (20, lambda db: db, 6, "at least 48"),
        (99, lambda db: db, 25, "2 to 24"),
        (99, lambda db: db, 1, "2 to 24"),
        (99, lambda db: 10 ** (db / 10), 6, "--unit linear"),
        (99, lambda db: np.c_[db, db.argmax(axis=1)], 6, "beam 24 .* --columns"),
        (99, lambda db: db * np.nan, 6, "got 0 sweeps"),
    ],
)
def test_unusable_recordings_are_refused(record, num_sweeps, change, num_probes, message):
    recordings = Recordings.of(change(record(1, num_sweeps)[0]))
    with pytest.raises(InputError, match=message):
        measured.build_measured("bad", recordings, measured.FitOptions(num_probes))


def test_fitting_needs_no_torch():
    code = "import sys, thzbeam.building.measured; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_settings_edited_by_hand_are_refused(bench):
    settings = bench.settings.model_copy(update={"probes": [0, 1]})
    with pytest.raises(ProfileError, match="damaged"):
        Predictor([replace(bench, settings=settings)])


def test_the_service_answers_as_the_engine_does(bench, bench_url, ask, other_day):
    with httpx.Client(base_url=bench_url, timeout=60, trust_env=False) as http:

        def post(**body):
            return http.post("/measured/candidates", json={"profile": "bench", **body})

        power_db = [None, *other_day[1][0, 1:]]
        assert post(power_db=power_db, top=None).json() == ask(power_db=power_db).model_dump()
        probes = http.get("/profiles/bench").json()["probes"]
        assert post().json()["next_probes"] == probes == bench.settings.probes
        for body, message in [
            ({"power_db": [1, 2]}, "got 2 values; send 6"),
            ({"power_db": [None] * 6}, "no probe was heard"),
            ({"power_linear": [0] * 6}, "no probe was heard"),
            ({"power_linear": [-1] * 6}, "power_linear"),
            ({"power_db": [1] * 6, "power_linear": [1] * 6}, "send one"),
            ({"power_db": [1] * 6, "top": 0}, "top"),
        ]:
            response = post(**body)
            assert (response.status_code, message in response.json()["detail"]) == (422, True)
