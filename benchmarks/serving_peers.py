"""The servers that thzbeam is measured against: the paper's fp32 network on mosec or on torch.

Both take the same body and write the same 45 candidates. Neither checks its input or gives a
confidence, which flatters them. Started by serving.py as `serving_peers.py mosec|torch`.
"""

import os
import sys

import mosec
import numpy as np
import orjson

from thzbeam import load_profile
from thzbeam.profiles.network import Network
from thzbeam.schemes.airy.ampbt import FLOAT_FILE, PAPER_TOP, features
from thzbeam.schemes.airy.deployment import deployment_of

PATH = "/airy/candidates"
PROFILE = load_profile("airy-paper")
BOOK = deployment_of(PROFILE.settings).codebook
AXES = [axis.tolist() for axis in (BOOK.angles_rad, BOOK.distances_m, BOOK.curvatures_per_m)]


def inputs(bodies):
    parts = np.array([(body["iq"]["re"], body["iq"]["im"]) for body in bodies])
    return features(parts[:, 0] + 1j * parts[:, 1])


def answers(probabilities):
    """The 3 x 3 x 5 likeliest codewords, best first, with NumPy's work done once a batch."""
    best = [np.argsort(-p, axis=1)[:, :n] for p, n in zip(probabilities, PAPER_TOP, strict=True)]
    chances = [np.take_along_axis(p, b, 1) for p, b in zip(probabilities, best, strict=True)]
    joint = np.einsum("na,nd,nc->nadc", *chances).reshape(len(best[0]), -1)
    order = np.argsort(-joint, axis=1)
    places = np.unravel_index(order, PAPER_TOP)
    columns = [np.take_along_axis(b, p, 1).tolist() for b, p in zip(best, places, strict=True)]
    angles, distances, curvatures = AXES
    return [
        {
            "candidates": [
                {
                    "index": (a, d, c),
                    "angle_rad": angles[a],
                    "distance_m": distances[d],
                    "curvature_per_m": curvatures[c],
                    "score": score,
                }
                for a, d, c, score in zip(*row, strict=True)
            ]
        }
        for row in zip(*columns, np.take_along_axis(joint, order, 1).tolist(), strict=True)
    ]


class MosecWorker(mosec.Worker):
    """One stage, so nothing is pickled; orjson; ONNX Runtime on one thread."""

    def __init__(self):
        super().__init__()
        self.network = Network(PROFILE.files[FLOAT_FILE])

    def deserialize(self, data):
        return orjson.loads(data)

    def forward(self, data):
        return answers(self.network(inputs(data)))

    def serialize(self, data):
        return orjson.dumps(data)


def serve_mosec():
    server = mosec.Server()
    server.append_worker(
        MosecWorker, max_batch_size=int(os.environ["BATCH_SIZE"]), max_wait_time=1, route=PATH
    )
    server.run()


def serve_torch():
    """The obvious application, with every default. Its weights are untrained, at equal cost."""
    import torch
    import uvicorn
    from fastapi import FastAPI
    from pydantic import BaseModel

    from thzbeam.learning.ampbt import AmpbtNet, Probabilities

    class Sweep(BaseModel):
        iq: dict[str, list[float]]

    network = Probabilities(AmpbtNet(BOOK.shape[0], BOOK.shape)).eval()
    app = FastAPI()

    @app.post(PATH)
    def candidates(sweep: Sweep):
        with torch.inference_mode():
            outputs = network(torch.from_numpy(inputs([{"iq": sweep.iq}])))
        return answers([output.numpy() for output in outputs])[0]

    uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]), log_level="warning")


if __name__ == "__main__":
    {"mosec": serve_mosec, "torch": serve_torch}[sys.argv.pop(1)]()
