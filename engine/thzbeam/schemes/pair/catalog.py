"""The built-in beam-pair schemes, by name."""

from collections.abc import Callable
from functools import partial

from thzbeam.messages.endpoints import Endpoints
from thzbeam.physics.pairs import Ends
from thzbeam.schemes.listing import Listing
from thzbeam.schemes.pair.deployment import served_ends
from thzbeam.schemes.pair.endpoint import PairEndpoint
from thzbeam.schemes.pair.searches import Exhaustive, Parallel, TreeSearch, one_side
from thzbeam.schemes.protocol import Scheme


def _search(summary: str, make: Callable[[Ends], Scheme]) -> Listing:
    def on_profile(endpoints: Endpoints, profile_name: str) -> Scheme:
        return make(served_ends(endpoints, profile_name))

    return Listing(summary, on_profile)


CATALOG = {
    "exhaustive": _search("Every pair of narrow beams", Exhaustive),
    "parallel": _search("Every pair, four receive beams in each time slot", Parallel),
    "one-side": _search("Every narrow beam at one end, then at the other", one_side),
    "tree": _search("A binary tree search at one end, then at the other", TreeSearch),
    "adaptive": _search("Both ends halve their range at once", partial(TreeSearch, together=True)),
    "both-side-tree": _search(
        "A four-way tree search at both ends at once",
        partial(TreeSearch, branching=4, together=True),
    ),
    "incept-resnet": Listing(
        "The UM-MIMO paper's network, on the four first-layer powers",
        partial(PairEndpoint, method="incept-resnet"),
        needs_method="incept-resnet",
    ),
    "first-layer": Listing(
        "The first layer solved in closed form, then its mirrors tried",
        partial(PairEndpoint, method="first-layer"),
    ),
    "posterior": Listing("Ours: the most informative probes, until sure", PairEndpoint),
}
