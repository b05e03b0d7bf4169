"""Pretrained text models as 8-bit ONNX graphs."""

import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seecite.runtime.cpu_limits import usable_cores
from seecite.runtime.prepared import PreparedModel

GRAPH_FILE = "graph.onnx"


class OnnxModel(PreparedModel):
    """A model whose exporter calls `onnx_export.export`. One run of its graph uses up to `threads` cores."""

    def __init__(self, name: str, exporter: str, version: int | str, threads: int = 8) -> None:
        super().__init__(name, exporter, version)
        self._threads = threads
        self._session: Any = None
        self._loading_session = threading.Lock()

    @property
    def session(self) -> Any:
        with self._loading_session:
            if self._session is None:
                import onnxruntime

                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = min(usable_cores(), self._threads)
                options.add_session_config_entry("session.force_spinning_stop", "1")
                graph = self.exported() / GRAPH_FILE
                self._session = onnxruntime.InferenceSession(
                    graph,
                    options,
                    providers=["CPUExecutionProvider"],
                    disabled_optimizers=["SkipLayerNormFusion"],  # Fused, they take a tenth of E5's time more.
                )
            return self._session

    def run(self, **inputs: ArrayLike) -> list[NDArray[Any]]:
        """The graph's outputs, for inputs of whole numbers, such as token ids."""
        return list(self.session.run(None, {name: np.asarray(value, np.int64) for name, value in inputs.items()}))
