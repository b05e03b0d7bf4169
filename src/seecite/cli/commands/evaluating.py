"""The command that measures the agent."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import seecite
from seecite.cli.commands.library import indexing
from seecite.cli.options import Adapter, BaseUrl, Json, ModelName, Profile, Ray
from seecite.cli.terminal import messages, plain, print_json, progress_bar
from seecite.core.settings import MemoryPolicy


def evaluate(
    dataset: Annotated[Path, Argument(description="A folder with corpus/ and questions.jsonl, or a benchmark's file.")],
    format_: Annotated[
        str | None, Option("--format", description="The benchmark whose own file it is, e.g. hotpotqa.")
    ] = None,
    media: Annotated[Path | None, Option(description="That benchmark's PDFs, pictures or videos.")] = None,
    strategy: Annotated[
        list[str] | None, Option(description="Repeat to compare strategies.", show_default="full")
    ] = None,
    memory: Annotated[MemoryPolicy | None, Option(description="Which visuals are remembered.")] = None,
    sample: Annotated[int | None, Option(ge=1, description="Use only this many questions.")] = None,
    seed: Annotated[int, Option(description="Chooses the sample.")] = 0,
    split: Annotated[str, Option(description="The questions' file, without .jsonl.")] = "questions",
    search_only: Annotated[bool, Option("--search-only", description="Measure recall alone, with no model.")] = False,
    pooled: Annotated[
        bool, Option("--pooled", description="Search the whole corpus, not each question's file.")
    ] = False,
    hits: Annotated[int | None, Option(ge=1, description="How many hits a search gives the model.")] = None,
    sweep: Annotated[bool, Option("--sweep", description="Run with 1, 2, 3, 4 and 5 hits.")] = False,
    withhold: Annotated[bool, Option("--withhold", description="Also run with the evidence hidden.")] = False,
    ceiling: Annotated[
        bool, Option("--ceiling", description="Also run with everything but the evidence hidden.")
    ] = False,
    fidelity: Annotated[bool, Option("--fidelity", description="Answer again from the summaries alone.")] = False,
    judge: Annotated[str | None, Option(description="A model that marks the answers and their steps.")] = None,
    judge_base_url: Annotated[str | None, Option(description="The judge's server, if it is not in process.")] = None,
    out: Annotated[Path | None, Option(description="Where results are kept.", show_default="seecite-eval/NAME")] = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    adapter: Adapter = None,
    profile: Profile = None,
    ray: Ray = None,
    library: Annotated[str | None, Option(description="Where the index is kept.", show_default="OUT/library")] = None,
    json: Json = False,
) -> None:
    """Measure search, answers, abstention, citations, process and cost on labelled questions."""
    from seecite.cli.display import show_report
    from seecite.cli.scoreboard import show_scoreboard
    from seecite.evaluation import benchmarks
    from seecite.evaluation.dataset import Dataset
    from seecite.evaluation.runner import Evaluation, conditions_for
    from seecite.models.choose import load_judge

    out = out or Path("seecite-eval", dataset.resolve().stem)
    if format_:
        questions = benchmarks.load(format_, dataset, media, out, sample=sample, seed=seed)
    else:
        questions = Dataset.load(dataset, split)
        questions = questions.sample(sample, seed) if sample else questions
    strategies = [] if search_only else strategy or ["full"]
    conditions = conditions_for(strategies, range(1, 6) if sweep else [hits], withhold, ceiling)
    answering = {"model": model, "base_url": base_url, "adapter": adapter, "profile": profile, "memory": memory}
    opened = seecite.Library(library or out / "library", ray=ray, **answering)
    marker = load_judge(opened.settings, judge, judge_base_url)
    evaluation = Evaluation(questions, opened, out, pooled, fidelity, judge=marker)
    with indexing() as on_progress:
        report = evaluation.index(on_progress)
    show_report(report, messages)
    with progress_bar() as update:
        summaries = evaluation.run(conditions, lambda condition, done, total: update(str(condition), done, total))
    print_json(summaries) if json else show_scoreboard(summaries)
    messages.print(plain(f"Each question's reply and scores are in {out / 'scores.jsonl'}", "dim"))
    raise typer.Exit(1 if report.failed else 0)
