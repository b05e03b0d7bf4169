"""The RL methods side by side, with a tiny model on a synthetic task, through the real agent and library.

python benchmarks/rl_methods.py WORK [METHOD...]   It needs matplotlib, and goes on where it was stopped.

Each question has a folder of four notes. A true one leads to an animal, and that animal's true note has a colour.
Two rumours form a false trail. The model learns the replies' form from a teacher that often takes a dead end,
and is then allowed too few searches for that habit. Each method then starts from those same weights.
"""

import json
import random
import statistics
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from tiny_model import build

from seecite import Library, Reply, Request
from seecite.agent.agent import Agent
from seecite.agent.strategies import STRATEGIES
from seecite.models.grids import PatchGrid
from seecite.training.data.tasks import tasks_in
from seecite.training.methods import METHODS
from seecite.training.policy.model import PolicyModel
from seecite.training.rollouts import Job, roll_out
from seecite.training.running import train
from seecite.training.sampling.calls import Replier
from seecite.training.sampling.local import LocalSampler
from seecite.training.synthesis import synthesize

ANIMALS = ["otter", "heron", "badger", "lynx", "newt", "wren"]
COLOURS = ["red", "green", "blue", "white", "black", "yellow"]
PLACES = ["attic", "cellar", "garden"]
SPLITS = {"taught": 200, "train": 100, "held-out": 100}
STRATEGY = replace(STRATEGIES["vimrag"], hits=2)
SEEDS, STEPS, TAUGHT_STEPS = 3, 12, 160
_MEMORY = "{% for each in memory %} {{ each.node.id }} {{ each.node.summary }};{% endfor %}"
PROMPTS = {
    "memorise": "read {{ query }}{% for view in views %} {{ loop.index }} {{ text(view) }};{% endfor %}",
    "plan": f"plan{_MEMORY}",
    "conclude": f"conclude{_MEMORY}",
    "repair": "again",
}


class WanderingTeacher:
    """Ends up right, but at each step is likelier to search an empty place first."""

    name, profile, grid = "wandering", "free", PatchGrid()

    def __init__(self) -> None:
        self._chance = random.Random(0)

    def generate(self, request: Request) -> Reply:
        reply = self._read(request) if request.purpose == "read" else self._decide(request)
        return Reply(json.dumps(request.format.fields(**reply).model_dump()))

    def _read(self, request: Request) -> dict:
        notes = [view.text.split() for view in request.values["views"]]
        true = [
            (words[-1] in COLOURS, words[-1], at)
            for at, words in enumerate(notes, 1)
            if "true" in words and (request.values["query"] in words)
        ]
        _, word, at = max(true, default=(False, "nothing", 0))
        return {"summary": word, "useful": [{"source": at}] if at else []}

    def _decide(self, request: Request) -> dict:
        nodes = [each.node for each in request.values["memory"]]
        found = next((node for node in nodes if node.summary in COLOURS), None)
        if request.purpose == "answer":
            return {"answer": found.summary, "parents": [found.id]} if found else {"answer": ""}
        if found:
            return {"action": "answer"}
        if len(nodes) <= len(PLACES) and self._chance.random() < 0.7:
            return {"action": "search", "query": PLACES[len(nodes) - 1], "parents": [0]}
        return {"action": "search", "query": nodes[0].summary, "parents": [1]}


def write_task(work: Path) -> None:
    rng = random.Random(0)
    for split, size in SPLITS.items():
        questions = []
        for number in range(size):
            (animal, decoy), (colour, wrong) = rng.sample(ANIMALS, 2), rng.sample(COLOURS, 2)
            notes = [
                f"keeper true {animal}",
                f"{animal} true {colour}",
                f"keeper rumour {decoy}",
                f"{decoy} rumour {wrong}",
            ]
            files = [f"{split}-{number}/{name}.txt" for name in rng.sample("abcd", 4)]
            (work / "corpus" / f"{split}-{number}").mkdir(parents=True, exist_ok=True)
            for file, note in zip(files, notes, strict=True):
                (work / "corpus" / file).write_text(note)
            labels = {"answers": [colour], "evidence": [{"file": file} for file in files[:2]]}
            questions.append(
                {"id": f"{split}-{number}", "question": "keeper", "document": f"{split}-{number}"} | labels
            )
        (work / f"{split}.jsonl").write_text("\n".join(map(json.dumps, questions)))
    (work / "prompts").mkdir(exist_ok=True)
    for name, prompt in PROMPTS.items():
        (work / "prompts" / f"{name}.txt").write_text(prompt)


def opened(work: Path, model: Path | None = None, searches: int = 3) -> Library:
    return Library(
        work / "library", model=model, prompts=work / "prompts", profile="free", searches=searches, device="cpu"
    )


def held_out(work: Path, model: Path, seed: int) -> dict[str, float]:
    """The sampled policy's mean reward, and its mean number of dead ends."""
    library = opened(work)
    policy = PolicyModel(str(model), None, "cpu", None, torch.float32)
    jobs = [Job(task, [at]) for at, task in enumerate(tasks_in([work / "held-out.jsonl"], library), 1000 * seed)]
    with LocalSampler(policy, 2048).with_present_weights() as write:
        groups = roll_out(Agent(policy, STRATEGY, library.settings), library, None, Replier(policy, write, True), jobs)
    rollouts = [group.rollouts[0] for group in groups]
    return {
        "reward": statistics.fmean(rollout.rewards.answer for rollout in rollouts),
        "dead_ends": statistics.fmean(len(rollout.dead_ends) for rollout in rollouts),
    }


def warm_start(work: Path) -> None:
    trajectories = work / "trajectories.jsonl"
    write_task(work)
    opened(work).add(work / "corpus")
    synthesize(
        opened(work, searches=6),
        trajectories,
        [work / "taught.jsonl"],
        teacher=WanderingTeacher(),
        strategy=STRATEGY,
        withhold=0,
    )
    turns = [turn for line in trajectories.read_text().splitlines() for turn in json.loads(line)["steps"]]
    texts = ["user assistant", *(f"{turn['messages'][0]['parts'][0]}\n{turn['reply']}" for turn in turns)]
    build(work / "random", texts, width=64, scale=0.05)
    options = {"steps": TAUGHT_STEPS, "batch": 4, "learning_rate": 1e-2, "rank": None, "save_every": 1000}
    train(opened(work, work / "random"), "sft", [trajectories], work / "taught", **options)


def trial(work: Path, method: str, seed: int) -> dict:
    curve, out = [], work / "runs" / f"{method}-{seed}"
    options = {"steps": STEPS, "batch": 3, "group": 4, "passes": 1, "learning_rate": 5e-4, "rank": None}
    train(
        opened(work, work / "taught"),
        method,
        [work / "train.jsonl"],
        out,
        strategy=STRATEGY,
        seed=seed,
        easy_first=False,
        on_step=lambda metrics, steps: curve.append(metrics["reward/answer"]),
        **options,
    )
    return held_out(work, out, seed) | {"curve": curve}


def draw(results: dict[str, dict], path: Path) -> None:
    from matplotlib import pyplot

    figure, panels = pyplot.subplots(1, 3, figsize=(10, 3), sharey=True, layout="constrained")
    for panel, pair in zip(panels, [("grpo", "rs-grpo"), ("gspo", "ggpo"), ("dapo", "full")], strict=True):
        for method, colour in zip(pair, ("tab:gray", "tab:blue"), strict=True):
            curves = [results[key]["curve"] for seed in range(SEEDS) if (key := f"{method}-{seed}") in results]
            smooth = [[statistics.fmean(curve[max(0, at - 2) : at + 1]) for at in range(STEPS)] for curve in curves]
            for number, line in enumerate(smooth):
                panel.plot(range(1, STEPS + 1), line, color=colour, alpha=0.7, label=None if number else method)
        panel.set_xlabel("step")
        panel.legend(loc="lower right")
    panels[0].set_ylabel("reward, mean of the last 3 steps")
    figure.savefig(path, dpi=90)


def kept(work: Path, name: str, measure: Callable[[], dict]) -> dict:
    if not (file := work / f"result-{name}.json").exists():
        file.write_text(json.dumps(measure()))
    result = json.loads(file.read_text())
    print(name, {key: round(result[key], 2) for key in ("reward", "dead_ends")}, flush=True)
    return result


def main(work: Path, methods: list[str]) -> None:
    if not (work / "taught" / "checkpoint.pt").exists():
        warm_start(work)
    results = {}
    for seed in range(SEEDS):
        for method in methods:
            run = partial(held_out, work, work / "taught") if method == "start" else partial(trial, work, method)
            results[f"{method}-{seed}"] = kept(work, f"{method}-{seed}", partial(run, seed))
    draw(results, work / "curves.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["start", *METHODS])
