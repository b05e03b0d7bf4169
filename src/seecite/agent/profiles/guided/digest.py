"""The guided policy for broad questions. A small model's prose cannot be trusted, so every claim is a quote."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import combinations

from seecite.agent.actions.search import file_of
from seecite.agent.answer import Conclusion, overview
from seecite.agent.episode import Observation, Policy
from seecite.agent.grounding.quotes import quoted
from seecite.agent.prompting.caller import Steps
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Evidence
from seecite.core.items import Item
from seecite.core.passages import sentences
from seecite.core.terms import is_number, is_year, stems

_CLAIMS = 8
_ALIKE = 0.7
_ASKING = stems(
    "please summarise summarize summary compare contrast outline give write overview main key points findings "
    "takeaways differ disagree say says said briefly two three all document documents report reports file files "
    "paper papers note notes folder page pages slide slides video recording pdf pdfs text sources "
    "comparison disagreement"
)


class DigestPolicy(Policy):
    @cached_property
    def _topic(self) -> set[str]:
        return stems(self.state.question) - _ASKING

    def observe(self, observation: Observation) -> Steps[None]:
        yield from ()
        items = [found.item for found in observation.hits[: self.episode.limits.sources]]
        statements = {entry: item for item in items for entry in self._statements(item)}
        conflicts = [pair for pair in combinations(statements, 2) if _conflict(*pair)][:3]
        disputed = [entry for pair in conflicts for entry in pair]
        chosen = self._most_informative([entry for entry in statements if entry not in disputed], statements)
        for item in items:
            own = [entry for entry in (*chosen, *disputed) if statements[entry] is item]
            for entry in own or [Evidence(item.source, NO_RELEVANT_INFORMATION)]:
                self.state.record(entry, item)
        self.state.node.summary = " ".join(entry.finding for entry in chosen[:3]) or NO_RELEVANT_INFORMATION
        claims = [Conclusion(entry.finding, evidence=[entry]) for entry in statements if entry in chosen]
        disputes = [Conclusion(" against ".join(f"“{e.finding}”" for e in pair), evidence=pair) for pair in conflicts]
        self.conclusion = overview(claims, disputes)

    def _statements(self, item: Item) -> list[Evidence]:
        """The item's whole sentences, less those that are not on the topic, if the question has one."""
        named = stems(f"{item.title} {item.source}")
        spelled = {span: " ".join(item[span].split()).lstrip("-*• ") for span in sentences(item.text)}
        return [
            quoted(item, span, sentence)
            for span, sentence in spelled.items()
            if _states_something(sentence) and (not self._topic or self._topic & (stems(sentence) | named))
        ]

    def _most_informative(self, entries: Sequence[Evidence], items: dict[Evidence, Item]) -> list[Evidence]:
        """Sentences of the commonest words, each adding words and sources that those before it lack."""
        counts = Counter(word for entry in entries for word in stems(entry.finding))
        weights = {word: count * (3.0 if word in self._topic else 1.0) for word, count in counts.items()}
        chosen: list[Evidence] = []

        def worth(entry: Evidence) -> float:
            words = stems(entry.finding)
            crowding = sum((items[e] is items[entry]) + (file_of(e.source) == file_of(entry.source)) for e in chosen)
            return float(sum(weights[word] for word in words) / (len(words) + 4) ** 0.5 / (1 + crowding))

        while len(chosen) < _CLAIMS and (best := max(entries, key=worth, default=None)) and worth(best) > 0:
            chosen.append(best)
            weights |= dict.fromkeys(stems(best.finding), 0.0)
        return chosen


def _states_something(words: str) -> bool:
    """Whether it is a sentence, or a bullet point that reads like one, and not a heading or a table's row."""
    is_sentence = re.fullmatch(r"[^#|]\S*( \S+){3,60}[.!]", words)
    return bool(is_sentence or (re.fullmatch(r"[A-Z][^|]{30,200}", words) and len(re.findall(r" [a-z]+", words)) >= 5))


def _conflict(one: Evidence, other: Evidence) -> bool:
    """Whether two files make nearly the same statement, about the same years, with other figures."""
    (words, years, figures), (other_words, other_years, other_figures) = map(_parts, (one.finding, other.finding))
    alike = len(words & other_words) >= max(2, _ALIKE * len(words | other_words))
    differ = bool(figures - other_figures and other_figures - figures)
    return file_of(one.source) != file_of(other.source) and alike and years == other_years and differ


@lru_cache(maxsize=1024)
def _parts(sentence: str) -> tuple[set[str], set[str], set[str]]:
    every = stems(sentence)
    years = set(filter(is_year, every))
    figures = set(filter(is_number, every)) - years
    return every - years - figures, years, figures
