"""Real training steps, on a tiny Qwen3-VL with random weights and a library with pictures."""

import itertools
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import transformers as hf
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from seecite import Library
from seecite.agent.grounding.verification import Verdict
from seecite.core.errors import UsageError
from seecite.models.formats import Phrase, Schema
from seecite.models.local import LocalModel
from seecite.models.protocol import Picture
from seecite.runtime import networks
from seecite.training.methods import METHODS
from seecite.training.policy_model import PolicyModel
from seecite.training.running import train
from seecite.training.synthesis import synthesize
from tests.files import write_pdf
from tests.models.test_qwen_path import NOISE, asking

QUICK = {"batch": 2, "group": 4, "learning_rate": 0.01}


@pytest.fixture(autouse=True)
def _full_precision(monkeypatch):
    monkeypatch.setattr(networks, "best_dtype", lambda device: torch.float32)


@pytest.fixture
def student(library, folder, tiny):
    write_pdf(folder / "door.pdf", "The door is green.")
    library.add(folder)
    return Library(library.location, model=tiny, device="cpu")


@pytest.fixture
def questions(folder):
    """With yes or no to choose from, random weights are right now and then."""
    asked = [("Is the door green?", "yes"), ("Is the door red?", "no"), ("Is the door blue?", "no")]
    lines = [{"id": q, "question": q, "answers": [a], "evidence": [{"file": "files/door.pdf"}]} for q, a in asked]
    (path := folder.parent / "questions.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return [path]


@pytest.fixture
def trajectories(student, questions, tmp_path):
    assert synthesize(student, tmp_path / "taught.jsonl", questions, from_labels=True, withhold=0).total == 3
    assert list((tmp_path / "taught.pictures").rglob("*.jpg"))
    return [tmp_path / "taught.jsonl"]


def weights(folder):
    return torch.cat([tensor.flatten() for tensor in load_file(next(folder.glob("*.safetensors"))).values()])


@pytest.mark.parametrize(
    "request_",
    [
        asking(Picture(NOISE), "Well?", reply_format=Schema(Verdict), max_tokens=60),
        replace(asking(Picture(NOISE), "Well?", reply_format=Phrase("[ab]{2}")), candidates=("a", "bb")),
        asking("Well?"),
    ],
    ids=["forced tokens", "a choice among candidates", "unconstrained"],
)
def test_training_sees_the_probabilities_that_were_sampled(tiny, request_):
    policy, prompts = PolicyModel(tiny, None, "cpu", 4), {}
    policy.sample(request_, torch.Generator().manual_seed(1), prompts)
    policy.generate(asking(Picture(NOISE.resize((64, 64))), "Another prompt comes between."))
    _, call = policy.sample(request_, torch.Generator().manual_seed(0), prompts)
    again = policy.logprobs(policy.read_prompt(request_), call)
    assert again.tolist() == pytest.approx(call.logprobs, abs=1e-3)
    assert len(again) == sum(call.decoded.chosen) + bool(request_.candidates)
    assert all(call.decoded.chosen) != isinstance(request_.format, Schema)


def test_sft_lowers_the_loss_and_its_result_loads_and_merges(student, trajectories, tmp_path, tiny):
    losses, out = [], tmp_path / "out"
    options = QUICK | {"steps": 8, "merge": True, "on_step": lambda metrics, steps: losses.append(metrics["loss"])}
    train(student, "sft", trajectories, out, **options)
    assert losses[-1] < 0.7 * losses[0]
    assert not any("visual" in name for name in load_file(out / "adapter_model.safetensors"))
    hf.AutoModelForImageTextToText.from_pretrained(out / "merged")
    request = asking(Picture(NOISE), "Is the door red?")
    adapted = Library(student.location, adapter=out).model().generate(request).token_ids
    assert LocalModel(str(out / "merged")).generate(request).token_ids == adapted
    assert LocalModel(tiny).generate(request).token_ids != adapted


def test_sft_scores_the_reply_alone(tiny):
    logprobs = PolicyModel(tiny, None, "cpu", 4).reply_logprobs(
        asking(Picture(NOISE), "A long prompt"), "Yes", bare=True
    )
    assert len(logprobs) == len(" Yes") + 1


@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_from_pictures_and_draws_its_curves(student, questions, tmp_path, method):
    train(student, method, questions, tmp_path / "out", steps=2, passes=2, **QUICK)
    adapter = load_file(tmp_path / "out" / "adapter_model.safetensors")
    assert all(tensor.isfinite().all() for tensor in adapter.values())
    assert any(tensor.any() for name, tensor in adapter.items() if "lora_B" in name)
    curves = EventAccumulator(str(tmp_path / "out" / "tensorboard")).Reload()
    for name in ("reward/answer", "loss", "entropy", "clip_fraction", "masked_share", "equal_groups"):
        assert [point.step for point in curves.Scalars(name)] == [1, 2]


def test_full_weights_make_an_ordinary_model_with_its_vision_tower_untouched(student, trajectories, tmp_path, tiny):
    train(student, "sft", trajectories, tmp_path / "out", steps=1, rank=None, **QUICK)
    before, after = (load_file(Path(folder, "model.safetensors")) for folder in (tiny, tmp_path / "out"))
    assert {"visual" in name for name in before if not before[name].equal(after[name])} == {False}
    assert LocalModel(str(tmp_path / "out")).generate(asking("Well?")).token_ids


@pytest.mark.parametrize("method", ["sft", "full"])
@pytest.mark.slow
def test_a_stopped_run_goes_on_to_exactly_the_same_weights(student, trajectories, tmp_path, method):
    def stop(metrics, steps):
        if metrics["step"] == 3:
            raise KeyboardInterrupt

    options = QUICK | {"steps": 4, "save_every": 2}
    train(student, method, trajectories, tmp_path / "straight", **options)
    with pytest.raises(KeyboardInterrupt):
        train(student, method, trajectories, tmp_path / "stopped", on_step=stop, **options)
    assert not weights(tmp_path / "stopped").equal(weights(tmp_path / "straight"))
    train(student, method, trajectories, tmp_path / "stopped", **options)
    assert weights(tmp_path / "stopped").equal(weights(tmp_path / "straight"))
    with pytest.raises(UsageError, match="another seed"):
        train(student, method, trajectories, tmp_path / "stopped", seed=1, **options)


TWO_PROCESSES = """
import sys
from pathlib import Path
import torch
from seecite import Library
from seecite.runtime import networks
from seecite.index.embedding import encoders
from seecite.models import extractor
from seecite.training.running import train
from tests.doubles import HashingEncoder
encoders.PretrainedEncoder, extractor.extract = HashingEncoder, lambda *arguments: {{}}
networks.best_dtype = lambda device: torch.float32
for method in ("sft", "dapo"):
    library = Library({library!r}, model={model!r}, device="cpu")
    train(library, method, [Path({data!r})], Path({out!r}, method), steps=1, **{options!r})
assert torch.distributed.get_world_size() == 2
"""


@pytest.mark.slow
def test_two_processes_make_the_same_update_as_one(student, trajectories, tmp_path, tiny):
    options = QUICK | {"batch": 3}
    places = {"library": student.location, "model": tiny, "data": str(trajectories[0]), "out": str(tmp_path / "two")}
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    script = ["--no-python", sys.executable, "-c", TWO_PROCESSES.format(options=options, **places)]
    subprocess.run([*launch, "--nproc-per-node=2", *script], cwd=Path(__file__).parents[2], check=True, timeout=300)
    for method in ("sft", "dapo"):
        train(student, method, trajectories, tmp_path / method, steps=1, **options)
        one, two = (torch.load(folder / method / "checkpoint.pt") for folder in (tmp_path, tmp_path / "two"))
        # Adam's first moment is the gradient itself, which its first step would reduce to a sign.
        moments = [
            torch.cat([own["exp_avg"].flatten() for own in run["optimiser"]["state"].values()]) for run in (one, two)
        ]
        assert moments[0].any()
        torch.testing.assert_close(*moments, atol=1e-6, rtol=1e-3)


@pytest.mark.parametrize(
    ("method", "line", "cause"),
    [
        ("sft", '{"id": "x", "question": "Why?", "answers": []}', "steps is wrong"),
        ("grpo", "not JSON", "the line is wrong"),
        ("grpo", '{"id": "x", "question": "Why?", "answers": [], "evidence": [{"file": "gone.pdf"}]}', "its evidence"),
    ],
)
def test_bad_data_is_refused_with_its_line_before_the_run(student, trajectories, tmp_path, method, line, cause):
    good = itertools.islice(trajectories[0].read_text().splitlines(), 2)
    trajectories[0].write_text("\n".join([*good, "", line]))
    with pytest.raises(UsageError, match=f"line 4: {cause}"):
        train(student, method, trajectories, tmp_path / "out")
    assert not (tmp_path / "out").exists()
