"""Ask a sample of a set's questions of a model on a server, several at once, and keep each answer with its cost.

python -m benchmarks.strong_model SET LIBRARY URL MODEL OUT [--sample 30] [--strategy full] [--unanswerable] [--pooled]
"""

import argparse
import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from seecite import Library

parser = argparse.ArgumentParser(description=__doc__)
for name in ("set", "library", "url", "model", "out"):
    parser.add_argument(name)
parser.add_argument("--strategy", action="append")
parser.add_argument("--sample", type=int, default=30)
parser.add_argument("--skip", type=int, default=0, help="Pass over this many of the shuffled questions.")
parser.add_argument("--at-once", type=int, default=6)
parser.add_argument("--unanswerable", action="store_true")
parser.add_argument("--pooled", action="store_true", help="Ask over all files, not within the question's own.")
options = parser.parse_args()

folder, out = Path(options.set).resolve(), Path(options.out)
questions = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
questions = [question for question in questions if bool(question["answers"]) != options.unanswerable]
random.Random(17).shuffle(questions)
library = Library(options.library, base_url=options.url, model=options.model, profile="free", timeout=3600)
out.mkdir(parents=True, exist_ok=True)


def ask(job: tuple[str, dict]) -> dict:
    strategy, question = job
    within = None if options.pooled or not question.get("document") else folder / "corpus" / question["document"]
    photo = question.get("image") and folder / question["image"]
    answer = library.ask(question["question"], photo, within, strategy)
    answer.trace.save(out / f"{strategy}.{question['id']}.trace")
    row = {"strategy": strategy, "id": question["id"], "question": question["question"], "gold": question["answers"]}
    row |= {"outcome": answer.outcome, "text": answer.text, "guess": answer.guess, **vars(answer.usage)}
    (out / f"{strategy}.{question['id']}.json").write_text(json.dumps(row, ensure_ascii=False))
    return row


strategies = options.strategy or ["full"]
jobs = [(strategy, question) for strategy in strategies for question in questions[options.skip :][: options.sample]]
with ThreadPoolExecutor(options.at_once) as pool:
    rows = list(pool.map(ask, jobs))
for strategy in strategies:
    costs = ("model_calls", "prompt_tokens", "visual_tokens", "output_tokens")
    print(strategy, {cost: round(fmean(row[cost] for row in rows if row["strategy"] == strategy), 1) for cost in costs})
