"""Running conditions over a dataset. Labels are used to score and to withhold; the agent never sees them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path

from seecite.agent.agent import Agent
from seecite.agent.prompting.templates import Prompts
from seecite.agent.strategies import strategy_named
from seecite.core.keys import key_of
from seecite.core.retrieval import Query
from seecite.core.source import Source
from seecite.evaluation.dataset import Dataset, Question
from seecite.evaluation.journal import Journal, ReplayingModel, make_private_folder
from seecite.evaluation.judge import is_consistent, is_correct, is_reproduced
from seecite.evaluation.scoring import (
    RECALL_DEPTHS,
    Estimate,
    Result,
    Scores,
    answer_scores,
    process_scores,
    search_scores,
    summarise,
)
from seecite.evaluation.sheet import ScoreSheet
from seecite.evaluation.shown import Shown
from seecite.extraction.fingerprints import agent_key, weights_key
from seecite.index.ingest.sync import Progress, Report
from seecite.index.storage.records import FileRecord
from seecite.library import Library, load_photo
from seecite.models.protocol import Model
from seecite.runtime.executor import run_jobs
from seecite.tools.toolbox import Toolbox


@dataclass(frozen=True)
class Condition:
    """One column of the results. With no strategy, it is the search alone."""

    strategy: str | None = None
    hits: int | None = None
    withhold: bool = False
    """Hide each question's evidence, so that the right response is to abstain."""
    ceiling: bool = False
    """Hide all but the evidence, to measure the reading alone."""

    def __str__(self) -> str:
        parts = [self.strategy or "search", self.hits and f"k={self.hits}", self.withhold and "withheld"]
        parts.append(self.ceiling and "ceiling")
        return " ".join(part for part in parts if isinstance(part, str))

    def applies_to(self, question: Question) -> bool:
        return bool(question.evidence) or not (self.withhold or self.ceiling)

    def labels(self, question: Question) -> Question:
        """The question as it is scored. With its evidence withheld, it has no answer."""
        return question.model_copy(update={"answers": [], "must": [], "evidence": []}) if self.withhold else question


def conditions_for(
    strategies: Sequence[str], hits: Sequence[int | None], withhold: bool = False, ceiling: bool = False
) -> list[Condition]:
    """The search alone, then every combination."""
    names = dict.fromkeys(strategy_named(name).name for name in strategies)
    hiding = dict.fromkeys([(False, False), (withhold, False), (False, ceiling)])
    return [Condition(), *(Condition(name, count, *hidden) for name, count, hidden in product(names, hits, hiding))]


@dataclass
class Evaluation:
    """A resumable run of some conditions over a dataset."""

    dataset: Dataset
    library: Library
    folder: Path
    """Where results and replies are kept as they come."""
    pooled: bool = False
    fidelity: bool = False
    model: Model | None = None
    judge: Model | None = None
    is_worker: bool = False
    """Whether this is a copy on a cluster, which keeps nothing and hands its results back."""

    def index(self, on_progress: Callable[[Progress], None] = lambda progress: None) -> Report:
        """Index the corpus, or just the files that these questions are asked within."""
        make_private_folder(self.folder)  # The library is usually inside it.
        questions, corpus = self.dataset.questions, self.dataset.corpus
        documents = {question.document for question in questions}
        paths = [corpus] if self.pooled or None in documents else sorted(corpus / str(name) for name in documents)
        passwords = sorted({question.password for question in questions if question.password})
        return self.library.add(*paths, passwords=passwords, on_progress=on_progress)

    def run(
        self, conditions: Sequence[Condition], on_result: Callable[[Condition, int, int], None] = lambda *_: None
    ) -> dict[str, dict[str, Estimate]]:
        """Each condition's metrics. Whatever an earlier run finished is not run again."""
        summaries, sheet = {}, ScoreSheet(self.folder / "scores.jsonl")
        for condition in conditions:
            questions = list(filter(condition.applies_to, self.dataset.questions))
            results: list[Result] = []
            keys = [self._key(condition, question) for question in questions]
            waiting = [(condition, q) for key, q in zip(keys, questions, strict=True) if not self._journal.get(key)]
            ray = self.library.settings.ray
            fresh = run_jobs(replace(self, judge=None, is_worker=True).result if ray else self.result, waiting, ray)
            for key in keys:
                on_result(condition, len(results), len(questions))
                results.append(self._journal.get(key) or self._journal.put(key, next(fresh)))
            scores = []
            for question, result in zip(map(condition.labels, questions), results, strict=True):
                scores.append(self._scores(question, result, results))
                sheet.add(question, result, scores[-1])
            summaries[str(condition)] = summarise(scores) if scores else {}
        return summaries

    def tools(self, question: Question, condition: Condition) -> Toolbox:
        def is_evidence(source: Source) -> bool:
            return any(place.touches(source, self.dataset.same_file) for place in question.evidence)

        within = None if self.pooled else question.document
        scope = self.library.scope(self.dataset.corpus / within if within else self._whole_corpus)
        if condition.withhold:
            scope.hides = is_evidence
        if condition.ceiling:
            scope = scope.narrowed(str(self.dataset.corpus / place.file) for place in question.evidence)
            scope.hides = lambda source: not is_evidence(source)
        return Toolbox(scope)

    def _key(self, condition: Condition, question: Question) -> str:
        model = [self._model_names, self._model_identity] if condition.strategy else None
        return key_of(self._setup, model, str(condition), question)

    def _scores(self, question: Question, result: Result, every: Sequence[Result]) -> Scores:
        if result.usage is None:
            return search_scores(self.dataset, question, result)
        prompts, judge, answer = Prompts(self.library.settings.prompts), self._cached_judge, result.guess
        judged = is_correct(judge, prompts, question, answer) if judge and question.answers else None
        scores = answer_scores(self.dataset, question, result, judged)
        if result.answered and judge:
            scores["consistency"] = is_consistent(judge, prompts, question, result.steps, answer)
        if result.answered and self.fidelity:
            scores["fidelity"] = is_reproduced(self._cached_model, prompts, question, result.steps, answer)
            # The control: with another question's summaries, the answer can come only from the model's memory.
            answered = [other for other in every if other.answered]
            if (other := answered[answered.index(result) - 1]) is not result:
                scores["fidelity_shuffled"] = is_reproduced(self._cached_model, prompts, question, other.steps, answer)
        return scores

    def result(self, job: tuple[Condition, Question]) -> Result:
        condition, question = job
        tools = self.tools(question, condition)
        photo = load_photo(question.image and self.dataset.folder / question.image)
        if condition.strategy is None:
            hits = tools.search(Query(question.question, photo), max(RECALL_DEPTHS))
            return Result(question.id, str(condition), [found.item.source for found in hits])
        strategy = strategy_named(condition.strategy, self.library.settings.memory)
        model = self._cached_model
        model.seconds_saved = 0.0
        agent = Agent(model, replace(strategy, hits=condition.hits or strategy.hits), self.library.settings)
        answer = agent.answer(question.question, photo, tools, history=question.history)
        usage = replace(answer.usage, seconds=answer.usage.seconds + model.seconds_saved)
        steps = [(node.query, node.summary) for node in answer.trace.searches]
        process = process_scores(self.dataset, condition.labels(question), answer.trace, tools)
        result = Shown.of(answer), answer.guess, usage, steps, process
        return Result(question.id, str(condition), answer.trace.retrieved, *result)

    @cached_property
    def _journal(self) -> Journal[Result]:
        return Journal(self.folder / "results.jsonl", Result)

    @cached_property
    def _cached_model(self) -> ReplayingModel:
        replies = None if self.is_worker else self.folder / "replies.jsonl"
        return ReplayingModel(self.library.model(self.model), replies, self._model_identity)

    @cached_property
    def _model_names(self) -> tuple[str | None, ...]:
        """The model's names. One that is named is not loaded, since on a cluster only the workers need it."""
        settings = self.library.settings
        is_named = self.model is None and settings.model
        return (settings.model, settings.adapter) if is_named else (self._cached_model.name,)

    @cached_property
    def _cached_judge(self) -> Model | None:
        return self.judge and ReplayingModel(self.judge, self.folder / "marks.jsonl")

    @cached_property
    def _whole_corpus(self) -> Path | None:
        """The corpus folder, or None if the library holds nothing else: a search with no filter is quicker."""
        corpus = self.dataset.corpus
        return None if all(Path(path).is_relative_to(corpus) for path in self._files) else corpus

    @cached_property
    def _files(self) -> dict[str, FileRecord]:
        return self.library.scope().searcher.store.files()

    @cached_property
    def _model_identity(self) -> str:
        return weights_key(self.library.settings) + " attention" * self.library.settings.attention

    @cached_property
    def _setup(self) -> str:
        """A key for everything besides the model that a result depends on."""
        content = [(record.path, record.digest) for record in self._files.values()]
        encoders = self.library.scope().searcher.store.manifest
        return key_of(agent_key(self.library.settings), content, encoders, self.pooled)
