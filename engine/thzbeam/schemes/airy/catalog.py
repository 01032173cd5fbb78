"""The built-in schemes for an Airy profile."""

from functools import partial

from thzbeam.schemes.airy.endpoint import AiryEndpoint, deployment_at
from thzbeam.schemes.airy.sweeps import ExhaustiveSweep, FocusThenBend
from thzbeam.schemes.listing import Listing

_from_powers = partial(AiryEndpoint, powers_only=True)

CATALOG = {
    "airy-bs": Listing(
        "Exhaustive sweep of the Airy codebook",
        lambda endpoints, name: ExhaustiveSweep(deployment_at(endpoints, name).codebook),
    ),
    "focus-bs": Listing(
        "Exhaustive sweep of the focusing codebook",
        lambda endpoints, name: ExhaustiveSweep(deployment_at(endpoints, name).codebook.focusing()),
    ),
    "airy-hier": Listing(
        "Focusing sweep, then the best beam's curvatures",
        lambda endpoints, name: FocusThenBend(deployment_at(endpoints, name).codebook),
    ),
    "airy-dl": Listing(
        "Complex DFT sweep, then AMPBT-Net's 3 x 3 x 5 codewords",
        partial(AiryEndpoint, method="ampbt"),
        needs_iq=True,
        needs_method="ampbt",
    ),
    "matched": Listing(
        "Complex DFT sweep, then one free beam",
        partial(AiryEndpoint, beams="free", top=1),
        needs_iq=True,
    ),
    "matched-codeword": Listing(
        "Complex DFT sweep, then one codeword", partial(AiryEndpoint, top=1), needs_iq=True
    ),
    "dft-powers": Listing("Powers of the DFT sweep, then 45 codewords", _from_powers),
    "compact-codewords": Listing(
        "Powers of compact probes, then 8 codewords",
        partial(_from_powers, probe_set="compact", top=8),
    ),
    "compact": Listing(
        "Powers of compact probes, then up to 8 free beams",
        partial(_from_powers, probe_set="compact", beams="free", top=8),
    ),
    "compact-48": Listing(
        "As compact, but it stops at 48 probes: for links that move",
        partial(_from_powers, probe_set="compact", beams="free", top=8, max_probes=48),
    ),
}
