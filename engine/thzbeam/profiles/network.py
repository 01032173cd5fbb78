"""A profile's ONNX file, run by ONNX Runtime."""

from typing import Any

import onnxruntime
from numpy.typing import NDArray


class Network:
    """A model with one input whose first axis is the batch."""

    def __init__(self, model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # Thread pools double the CPU that a small request costs.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            model, options, providers=["CPUExecutionProvider"]
        )
        self._input = self._session.get_inputs()[0].name

    def __call__(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        return list(self._session.run(None, {self._input: batch}))
