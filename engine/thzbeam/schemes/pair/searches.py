"""The classical searches of the UM-MIMO paper's Table II. Each keeps its strongest report."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import cast

import numpy as np

from thzbeam.physics.hierarchy import Hierarchy, codeword_cosine, nearest_codeword
from thzbeam.physics.pairs import Ends, Pairs
from thzbeam.physics.radio import Round
from thzbeam.schemes.protocol import Step

_TX, _RX = 0, 1


@dataclass(frozen=True)
class Exhaustive:
    """Every pair of last-layer codewords: N^2 probes."""

    ends: Ends

    def step(self, rounds: Sequence[Round]) -> Step:
        if rounds:
            return Step(candidates=_strongest(rounds[0]))
        tx, rx = np.arange(self.ends.tx.num_elements), np.arange(self.ends.rx.num_elements)
        return Step(self.ends.codewords(tx, rx[:, None]))


@dataclass(frozen=True)
class TreeSearch:
    """Down a tree at each end, a layer a round, the receiver first: 2 M log_M N probes.

    With `together`, both ends descend at once through all pairs of children: M^2 log_M N.
    """

    ends: Ends
    branching: int = 2
    together: bool = False

    def step(self, rounds: Sequence[Round]) -> Step:
        trees = [Hierarchy(e.num_elements, self.branching) for e in (self.ends.tx, self.ends.rx)]
        tx_turns, rx_turns = [_TX] * trees[_TX].depth, [_RX] * trees[_RX].depth
        turns = (
            list(zip_longest(tx_turns, rx_turns)) if self.together else [*zip(rx_turns + tx_turns)]
        )
        best = _strongest(rounds[-1]) if rounds else self.ends.pairs(1, 0.0, 1, 0.0)
        if len(rounds) == len(turns):
            return Step(candidates=best)
        elements, cosines = best.elements[0].tolist(), list(best.cosines.T)
        for side in (side for side in turns[len(rounds)] if side is not None):
            layer = trees[side].layers.index(elements[side])
            index = int(nearest_codeword(elements[side], cosines[side][0]))
            elements[side] = trees[side].layers[layer + 1]
            cosines[side] = codeword_cosine(elements[side], trees[side].children(layer, index))
        return Step(self.ends.pairs(elements[0], cosines[0], elements[1], cosines[1][:, None]))


def one_side(ends: Ends) -> TreeSearch:
    """The receiver sweeps its last layer, then the transmitter: a tree of one layer, 2 N probes."""
    return TreeSearch(ends, branching=max(ends.tx.num_elements, ends.rx.num_elements))


@dataclass(frozen=True)
class Parallel:
    """The exhaustive sweep by a receiver with several RF chains, a round for each time slot's
    worth of combiners: N^2 pairs are measured, in N^2 / `num_chains` slots."""

    ends: Ends
    num_chains: int = 4

    def step(self, rounds: Sequence[Round]) -> Step:
        first, count = len(rounds) * self.num_chains, self.ends.rx.num_elements
        if first >= count:
            best = max(rounds, key=lambda r: np.nan_to_num(r.power_db[r.strongest], nan=-np.inf))
            return Step(candidates=_strongest(best))
        rx = np.arange(first, min(first + self.num_chains, count))
        return Step(self.ends.codewords(np.arange(self.ends.tx.num_elements)[:, None], rx))


def _strongest(round_: Round) -> Pairs:
    return cast(Pairs, round_.probes)[round_.strongest : round_.strongest + 1]
