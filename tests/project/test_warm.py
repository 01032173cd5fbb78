"""Once warm, a worker never stops to compile."""

import subprocess
import sys

# In a new process, since other tests call the kernels too.
AFTER_WARMING = """
import gc
import numpy as np
from numba.core.dispatcher import Dispatcher
from thzbeam import Predictor

def variants():
    kernels = (each for each in gc.get_objects() if isinstance(each, Dispatcher))
    return {(k.py_func.__qualname__, str(types)) for k in kernels for types in k.signatures}

predictor, rng = Predictor.load(), np.random.default_rng(0)
predictor.warm()
warm = variants()
assert len(warm) > 20
for name in ("airy-paper", "umimo-64"):
    for body in predictor.examples(name).values():
        told = {"noise_db": -90, "top": 1}
        if name == "umimo-64":
            for more in (told, {"method": "first-layer"}, {"method": "posterior"}):
                predictor.beam_pair(**body | more)
            continue
        free = {} if "method" in body else {"beams": "free"}
        for more in (told, {"top": [2, 2, 2]}, {"phase_bits": 2}, free, free | {"phase_bits": 2}):
            predictor.airy_candidates(**body | more)
for count in (1, 2, 40, 255):
    for probe_set in ("dft", "compact"):
        power_db = rng.normal(0, 8, count)
        power_db[1::3] = np.nan
        predictor.airy_candidates(power_db=power_db, probes=range(count), probe_set=probe_set)
predictor.airy_candidates(iq=rng.standard_normal(510).view(complex), phase_reference="first")
predictor.beam_pair(profile="umimo-64", tx_power_db=[None, None], rx_power_db=[None, -3])
print(sorted(variants() - warm))
"""


def test_warming_compiles_all_that_any_request_needs():
    assert subprocess.check_output([sys.executable, "-c", AFTER_WARMING], text=True) == "[]\n"
