"""The gNB: it watches each link and mends it, knowing only what the UEs report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import numpy as np

from thzbeam.arrays import Complexes, Floats, Ints
from thzbeam.physics.beams import Beams
from thzbeam.physics.radio import Round
from thzbeam.schemes.loop import Outcome, play
from thzbeam.schemes.protocol import Opened, Scheme
from thzbeam_client.emulation.air import Air, MovingRadio, Purpose
from thzbeam_client.emulation.scenario import Policy
from thzbeam_client.errors import ServiceUnavailableError

Action = Literal["recent", "train", "sweep", "offline"]
"""A recent beam was enough; the scheme ran; it was unsure; the service did not answer."""

_MOST_MISSES = 5


class Searches(NamedTuple):
    """A gNB's ways to find a beam."""

    scheme: Scheme
    sweep: Scheme
    """Needs no service: it stands in when `scheme` is unsure or out of reach."""
    reopen: Callable[[Sequence[Round]], Beams] | None = None
    """From the rounds that `scheme` asked for, the first probes of the link's next training."""


class Event(NamedTuple):
    """Something that the gNB finished doing for a UE."""

    time_s: float
    ue: int
    action: Action


@dataclass(frozen=True)
class _Gathered:
    """Single beams of any kinds, as one batch."""

    beams: tuple[Beams, ...]

    def __len__(self) -> int:
        return len(self.beams)

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(tuple(self.beams[row] for row in np.arange(len(self))[rows]))

    def respond(self, channel: Complexes) -> Complexes:
        return np.concatenate([beam.respond(channel) for beam in self.beams])


@dataclass
class Served:
    """All that the gNB knows of one UE."""

    ue: int
    switches: list[tuple[float, Beams]] = field(default_factory=list)
    """When each beam came into use."""
    runners_up: list[Beams] = field(default_factory=list)
    """The other candidates of the last training."""
    opening: Beams | None = None
    """The next training's first probes; after an unsure one, the scheme chooses them."""
    best_beam: Beams | None = None
    best_db: float = -np.inf
    """The highest report of late, which `best_beam` gave. It is slowly forgotten."""
    peak_db: float = -np.inf
    """The highest report since the last training."""
    chosen_db: float = -np.inf
    """The report for which the beam in use was chosen."""
    steady_beam: Beams | None = None
    """The last beam that kept its strength for a while."""
    num_misses: int = 0
    """Trainings in a row that ended far below `best_db`."""
    is_faded: bool = False
    """Whether misses have shown that something is in the way, and the link has yet to mend."""
    watched_at_s: float = 0.0
    retry_at_s: float = 0.0
    sweep_at_s: float = 0.0

    @property
    def beam(self) -> Beams:
        return self.switches[-1][1]

    def hear(self, power_db: float) -> None:
        """Take note of a report on the beam in use."""
        self.peak_db = max(self.peak_db, power_db)
        if power_db >= self.best_db:
            self.best_beam, self.best_db = self.beam, power_db

    def recent(self, count: int) -> list[Beams]:
        """The best beam of late, the one last left, then the runners-up; never the one in use."""
        earlier = [beam for _, beam in self.switches[-2:-1]]
        beams = {id(beam): beam for beam in (self.best_beam, *earlier, *self.runners_up) if beam}
        return [beam for beam in beams.values() if beam is not self.beam][:count]


class Gnb:
    """Looks after its UEs in turn, with one radio."""

    def __init__(self, air: Air, searches: Searches, policy: Policy, num_ues: int) -> None:
        self.air = air
        self.links = [Served(ue) for ue in range(num_ues)]
        self.events: list[Event] = []
        self._searches, self._policy = searches, policy
        self._service_at_s = 0.0

    def run_until(self, time_s: float) -> None:
        """Watch and mend until the clock has passed `time_s`."""
        while self.air.now_s < time_s:
            due_s = self.air.now_s + self._policy.watch_s
            for link in self.links:
                self._watch(link)
            self.air.now_s = max(self.air.now_s, due_s)

    def _watch(self, link: Served) -> None:
        if not link.switches:
            self._train(link)
            return
        policy, power_db = self._policy, float(self._hear(link, "watch", [link.beam])[0])
        link.best_db -= policy.forget_db_per_s * (self.air.now_s - link.watched_at_s)
        link.watched_at_s = self.air.now_s
        link.hear(power_db)
        due, weak = self.air.now_s >= link.retry_at_s, power_db <= link.best_db - policy.drop_db / 2
        if not weak:
            link.is_faded = False
            if self.air.now_s - link.switches[-1][0] >= policy.retry_s:
                link.steady_beam = link.beam
        if power_db <= link.peak_db - policy.drop_db and (due or not link.is_faded):
            self._recover(link, power_db, wanted_db=link.peak_db)
        elif due and weak:
            self._recover(link, power_db, wanted_db=link.best_db)
        elif due and power_db >= link.chosen_db + policy.drop_db:
            self._train(link)  # The way has cleared, and this beam was chosen in the shadow.
        elif link.is_faded and link.beam is not link.best_beam:
            self._try_recent(link, power_db, min(policy.num_recent, 1))

    def _recover(self, link: Served, power_db: float, wanted_db: float) -> None:
        policy = self._policy
        if self._try_recent(link, power_db, policy.num_recent) > wanted_db - policy.drop_db / 2:
            self._note(link, "recent")
        else:
            self._train(link)

    def _try_recent(self, link: Served, power_db: float, count: int) -> float:
        """Change to a recent beam if one beats `power_db`. Returns the report on the one in use."""
        if recent := link.recent(count):
            heard_db = self._hear(link, "recent", recent)
            if heard_db.max() > power_db:
                return self._switch(link, recent, heard_db)
        return power_db

    def _train(self, link: Served) -> None:
        policy, outcomes = self._policy, self._search(link)
        # The world moved on during the search, so its beam must beat the old one now.
        beams = [outcome.beam for outcome in outcomes] + [beam for _, beam in link.switches[-1:]]
        link.peak_db = self._switch(link, beams, self._hear(link, "train", beams))
        link.runners_up = _runners_up(outcomes[0], policy.num_recent)
        missed = link.peak_db <= link.best_db - policy.fade_db
        link.num_misses = link.num_misses + 1 if missed else 0
        # On a link that was on the move, a poor result is more likely the scheme's own miss.
        patience = 1 if link.best_beam is link.steady_beam else _MOST_MISSES
        link.is_faded |= link.num_misses >= patience
        at_once = missed and not link.is_faded
        link.retry_at_s = self.air.now_s + (0 if at_once else policy.retry_s)

    def _search(self, link: Served) -> list[Outcome]:
        """The scheme's outcome, the sweep's, or both."""
        outcomes, policy, (scheme, sweep, reopen) = [], self._policy, self._searches
        opening, link.opening = link.opening, None
        if self.air.now_s >= self._service_at_s:
            try:
                opened = Opened(scheme, opening) if opening else scheme
                outcomes.append(self._play(link, opened, "train"))
                self._note(link, "train")
            except ServiceUnavailableError:
                self._service_at_s = self.air.now_s + policy.holdoff_s
        if not outcomes:
            outcomes.append(self._play(link, sweep, "sweep"))
            self._note(link, "offline")
        elif (trained := outcomes[0]).confidence is None or (
            trained.confidence >= policy.min_confidence
        ):
            link.opening = reopen(trained.rounds[: len(trained.steps) - 1]) if reopen else None
        elif self.air.now_s >= link.sweep_at_s:
            outcomes.append(self._play(link, sweep, "sweep"))
            link.sweep_at_s = self.air.now_s + policy.holdoff_s
            self._note(link, "sweep")
        return outcomes

    def _play(self, link: Served, scheme: Scheme, purpose: Purpose) -> Outcome:
        return play(scheme, MovingRadio(self.air, link.ue, purpose))

    def _hear(self, link: Served, purpose: Purpose, beams: list[Beams]) -> Floats:
        report = self.air.measure(link.ue, purpose, _Gathered(tuple(beams)))
        return np.where(np.isnan(report.power_db), -np.inf, report.power_db)

    def _switch(self, link: Served, beams: list[Beams], heard_db: Floats) -> float:
        """Use the strongest of some beams, and return its report."""
        beam, power_db = beams[int(heard_db.argmax())], float(heard_db.max())
        if not link.switches or beam is not link.beam:
            link.chosen_db = link.best_db if beam is link.best_beam else power_db
            link.switches.append((self.air.now_s, beam))
        link.hear(power_db)
        return power_db

    def _note(self, link: Served, action: Action) -> None:
        self.events.append(Event(self.air.now_s, link.ue, action))


def _runners_up(outcome: Outcome, count: int) -> list[Beams]:
    """The candidates that were not chosen: strongest first if they were swept, else as ranked."""
    rows = np.arange(len(outcome.candidates))
    if outcome.steps[-1].sweep:
        rows = np.argsort(-outcome.rounds[-1].power_db, kind="stable")
    return [outcome.candidates[row : row + 1] for row in rows[1 : count + 1]]
