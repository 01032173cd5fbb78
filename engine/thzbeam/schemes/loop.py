"""The one loop that plays any scheme against any radio, and counts what it spends."""

from dataclasses import dataclass
from time import perf_counter

from thzbeam.errors import InputError
from thzbeam.physics.beams import Beams
from thzbeam.physics.radio import Measures, Round
from thzbeam.schemes.protocol import Scheme, Step

MAX_ROUNDS = 10_000


@dataclass(frozen=True)
class Outcome:
    """One finished training."""

    beam: Beams
    """The one beam to use."""
    candidates: Beams
    rounds: tuple[Round, ...]
    """Everything measured, the sweep of the candidates too."""
    steps: tuple[Step, ...]
    """`steps[i]` is what the scheme made of the first `i` rounds."""
    compute_s: float

    @property
    def confidence(self) -> float | None:
        return self.steps[-1].confidence

    @property
    def num_probes(self) -> int:
        return sum(len(round_.probes) for round_ in self.rounds)

    @property
    def num_rounds(self) -> int:
        return len(self.rounds)


def play(scheme: Scheme, radio: Measures) -> Outcome:
    """Measure what the scheme asks for until it names its candidates, then choose among them."""
    rounds: list[Round] = []
    steps: list[Step] = []
    compute_s = 0.0
    while True:
        started = perf_counter()
        step = scheme.step(tuple(rounds))
        compute_s += perf_counter() - started
        steps.append(step)
        if not step.next_probes:
            break
        if len(rounds) == MAX_ROUNDS:
            raise InputError(f"{type(scheme).__name__} still asks after {MAX_ROUNDS} rounds")
        rounds.append(radio.measure(step.next_probes))
    if not step.candidates:
        raise InputError(f"{type(scheme).__name__} returned neither probes nor candidates")
    row = 0
    if step.sweep:
        rounds.append(radio.measure(step.candidates))
        row = rounds[-1].strongest
    beam = step.candidates[row : row + 1]
    return Outcome(beam, step.candidates, tuple(rounds), tuple(steps), compute_s)
