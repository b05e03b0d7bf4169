"""The in-process model against plain Transformers `generate` in full precision, on the agent's own requests.

python benchmarks/model_speed.py DATASET LIBRARY COUNT
"""

import statistics
import sys
import time
from collections.abc import Callable
from unittest.mock import patch

import torch
from transformers import AutoModelForImageTextToText

from seecite import Library, Reply, Request
from seecite.evaluation.answers import f1
from seecite.evaluation.dataset import Dataset
from seecite.models.choose import SMALL
from seecite.models.local import LocalModel
from seecite.runtime import downloads, networks


class Recorder(LocalModel):
    """Keeps each question's first request, which has its best source."""

    request: Request | None = None

    def generate(self, request: Request) -> Reply:
        self.request = request
        raise InterruptedError


def requests_of(dataset: Dataset, library: Library, count: int) -> list[tuple[Request, list[str]]]:
    recorder, found = Recorder(SMALL), []
    for question in dataset.sample(len(dataset.questions), seed=0).questions:
        if question.answers and len(found) < count:
            try:
                library.ask(
                    question.question, within=question.document and dataset.corpus / question.document, model=recorder
                )
            except InterruptedError:
                found.append((recorder.request, question.answers))
    return found


def plain() -> Callable[[Request], str]:
    ours = LocalModel(SMALL)
    network = AutoModelForImageTextToText.from_pretrained(downloads.model_folder(SMALL), dtype=torch.float32)
    ours._network = network  # The same prompt and pictures, in its precision.

    def reply(request: Request) -> str:
        inputs = ours._inputs(request)
        tokens = network.generate(**inputs, max_new_tokens=request.max_tokens, do_sample=False)
        return ours._text(tokens[0, inputs["input_ids"].shape[1] :].tolist())

    return reply


def seecite() -> Callable[[Request], str]:
    model = LocalModel(SMALL)
    return lambda request: model.generate(request).text


def seecite_without_bfloat16() -> Callable[[Request], str]:
    with patch.object(networks, "best_dtype", lambda device: torch.float32):
        return seecite()


def main(dataset: str, library: str, count: str) -> None:
    requests = requests_of(Dataset.load(dataset), Library(library), int(count))
    print(f"{len(requests)} requests, with {sum(len(request.pictures) for request, _ in requests)} pictures")
    for contender in (plain, seecite, seecite_without_bfloat16):
        reply, started = contender(), time.perf_counter()
        scores = [
            max(f1(text, answer) for answer in answers) for request, answers in requests for text in [reply(request)]
        ]
        seconds = (time.perf_counter() - started) / len(requests)
        print(f"{contender.__name__}: {seconds:.2f} s a request, F1 {100 * statistics.fmean(scores):.1f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
