"""Evaluation results as tables, one column to a condition."""

from collections.abc import Mapping

from rich import box
from rich.table import Table

from seecite.cli.terminal import table_console
from seecite.evaluation.scoring import Estimate

_QUALITY = {
    "right": "right",
    "exact_match": "exact match",
    "f1": "F1",
    "word_accuracy": "EVisRAG accuracy",
    "anls": "ANLS",
    "relaxed_accuracy": "relaxed accuracy",
    "mmlongbench": "MMLongBench-Doc rules",
}
_COST = {
    "passage_words": "words in a passage",
    "searches": "searches",
    "repeats": "repeated searches refused",
    "sources_read": "sources read",
    "units": "topics to route among",
    "model_calls": "model calls",
    "prompt_tokens": "prompt tokens",
    "visual_tokens": "visual tokens",
    "output_tokens": "output tokens",
    "seconds": "seconds",
}
_SECTIONS = {
    "Search, %": {f"recall@{depth}": f"recall@{depth}" for depth in (1, 3, 5)} | {"span_iou": "best hit's span IoU"},
    "What the user is shown, %": {
        "outcome_answer": "an answer",
        "outcome_passage": "a passage",
        "outcome_not_found": "not found",
        "useful": "useful replies",
        "right_or_evidence": "a right answer, or a passage of the evidence",
        "right": "answered rightly",
        "right_among_given": "right among those given",
        "wrong": "wrong answers",
        "false_not_found": 'false "not found"',
        "unanswerable_answer": "unanswerable: an answer",
        "unanswerable_not_found": "unanswerable: not found",
        "passage_dump": "passages that are too long",
    },
    "Before abstention, %": {f"{name}_before": label for name, label in _QUALITY.items()},
    "With abstention, %": _QUALITY,
    "Abstention and citations, %": {
        "answered": "questions answered",
        "precision": "answers that are right",
        "kept": "right answers kept",
        "declined": "unanswerable declined",
        "citation_accuracy": "citations on the evidence",
        "mmlongbench_accuracy": "MMLongBench-Doc accuracy",
        "mmlongbench_f1": "MMLongBench-Doc F1",
    },
    "Process, %": {
        "evidence_coverage": "evidence read",
        "evidence_complete": "all of the evidence read",
        "route_recall@1": "Route Recall@1",
        "largest_unit": "items in the largest topic",
        "citation_iou": "cited span IoU",
        "attention_ratio": "attention on the evidence",
        "fidelity": "fidelity",
        "fidelity_shuffled": "fidelity, shuffled evidence",
        "consistency": "judged consistent",
    },
    "Length and cost": _COST,
}


def show_scoreboard(summaries: Mapping[str, Mapping[str, Estimate]]) -> None:
    console = table_console()
    metrics = (metric for summary in summaries.values() for metric in summary if metric.startswith("official_"))
    official = {metric: metric.removeprefix("official_").replace("_", " ") for metric in metrics}
    for title, labels in (_SECTIONS | {"The benchmark's own metrics, %": official}).items():
        columns = {name: summary for name, summary in summaries.items() if labels.keys() & summary.keys()}
        table = Table(title, *columns, box=box.SIMPLE_HEAD)
        for metric, label in labels.items():
            if any(metric in summary for summary in columns.values()):
                table.add_row(label, *(_cell(metric, summary.get(metric)) for summary in columns.values()))
        if columns:
            console.print(table)
    console.print("Each cell: mean (95% bootstrap interval) and the number of questions behind it.", style="dim")


def _cell(metric: str, estimate: Estimate | None) -> str:
    if estimate is None:
        return "–"
    mean, low, high = (
        value * (1 if metric in _COST else 100) for value in (estimate.mean, estimate.low, estimate.high)
    )
    return f"{mean:.1f} ({low:.1f}–{high:.1f}) n={estimate.count}"
