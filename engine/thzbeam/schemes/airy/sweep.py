"""A request's measurements, checked and brought to one scale."""

from dataclasses import dataclass

import numpy as np

from thzbeam.arrays import Complexes, Floats, Ints
from thzbeam.errors import InputError
from thzbeam.messages.airy import AiryRequest

_MAX_NOISE_DB = 60.0
_MIN_NOISE_DB = -150.0


@dataclass(frozen=True, eq=False)
class Sweep:
    """Each probe once, scaled so that the strongest has about unit amplitude."""

    probes: Ints
    amplitudes: Floats
    """NaN where a probe was too weak to report."""
    iq: Complexes | None = None
    """Present only for a whole DFT sweep; in the set's order, as are the other arrays then."""
    noise_power: float | None = None
    step_db: float | None = None


def read_sweep(request: AiryRequest, set_size: int) -> Sweep | None:
    """The request's measurements on a set of `set_size` probes; None if it has none yet."""
    values: Floats | Complexes
    if request.iq is not None:
        field, parts = "iq", np.empty((len(request.iq.re), 2))
        parts[:, 0], parts[:, 1] = request.iq.re, request.iq.im
    elif request.power_linear is not None:
        field, parts = "power_linear", np.sqrt(np.array(request.power_linear, float))
    elif request.power_db is not None:
        field, parts = "power_db", 10 ** (np.array(request.power_db, float) / 20)
    elif request.probes:
        raise InputError("probes: got no values for them; send iq, power_db or power_linear")
    else:
        return None
    probes = _read_probes(request, field, len(parts), set_size)
    if not len(probes):
        return None
    peak = float(np.fmax.reduce(np.abs(parts), axis=None))
    if not peak > 0:
        raise InputError(f"{field}: every value is zero or null; at least one probe must be heard")
    values = (parts / peak).view(complex)[:, 0] if field == "iq" else parts / peak
    whole = request.probe_set != "compact" and len(probes) == set_size
    if request.probes is not None:
        distinct = len(set(request.probes)) == len(probes)
        whole = whole and distinct
        if whole:
            probes, values = np.arange(set_size), values[np.argsort(probes)]
        elif not distinct:
            probes, values = _merge_repeats(probes, np.abs(values))
    noise_power = None
    if request.noise_db is not None:
        relative_db = request.noise_db - 20 * np.log10(peak)
        noise_power = 10 ** (min(max(relative_db, _MIN_NOISE_DB), _MAX_NOISE_DB) / 10)
    iq = np.asarray(values, complex) if whole and field == "iq" else None
    step_db = 0.0 if field == "iq" else request.power_step_db
    return Sweep(probes, np.abs(values), iq, noise_power, step_db)


def _read_probes(request: AiryRequest, field: str, num_values: int, set_size: int) -> Ints:
    name = request.probe_set or "dft"
    if request.probes is None:
        if name == "dft" and num_values != set_size:
            raise InputError(
                f"{field}: got {num_values} values; send {set_size}, one per DFT beam, "
                "or name the beams with probe_set and probes"
            )
        if num_values > set_size:
            raise InputError(f"{field}: got {num_values} values; {name} has {set_size} probes")
        return np.arange(num_values)
    if len(request.probes) != num_values:
        raise InputError(
            f"{field}: got {num_values} values for {len(request.probes)} probes; send one for each"
        )
    if max(request.probes, default=0) >= set_size:
        raise InputError(f"probes: got {max(request.probes)}; {name} has 0 to {set_size - 1}")
    return np.array(request.probes, int)


def _merge_repeats(probes: Ints, amplitudes: Floats) -> tuple[Ints, Floats]:
    """A probe measured again counts once, at its mean heard power and its first place."""
    unique, first, owner = np.unique(probes, return_index=True, return_inverse=True)
    heard = np.bincount(owner, ~np.isnan(amplitudes))
    power = np.bincount(owner, np.nan_to_num(amplitudes) ** 2) / np.where(heard, heard, np.nan)
    order = np.argsort(first)
    return unique[order], np.sqrt(power)[order]
