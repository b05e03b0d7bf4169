"""Scores for one answer against one reference, from 0 to 1."""

import ast
import math
import re
import string
from collections import Counter
from collections.abc import Hashable, Iterable, Set
from dataclasses import dataclass
from decimal import Decimal

from rapidfuzz.distance import Levenshtein

from seecite.core.terms import terms

_ARTICLES = {"a", "an", "the"}
VERDICTS = (["yes"], ["no"])
# MMLongBench-Doc wants these to the letter: links, file names, pages, phone numbers, times, dates, e-mail.
_LITERAL = re.compile(
    r"https://|\.py$|ipynb$|^page|^\d+(-\d+|\s\d+)?$|[ap]\.m\.|^\d{4}[-\s]\d{2}([-\s]\d{2})?$|^\S+@\S+\.\w+$"
)
# The published scripts delete all punctuation, which makes 1.5 into 15 and -3 into 3. A number's own is kept here.
_PUNCTUATION = re.compile(
    rf"(?P<numeric>(?<![\w)%-])-(?=[$€£]?\.?\d)|(?<![\w.])\.(?=\d)|(?<=\d)[-./:](?=\d))|[{re.escape(string.punctuation)}]"
)
_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
)
_DIGITS = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split())}


@dataclass(frozen=True)
class Overlap:
    precision: float
    recall: float

    @classmethod
    def of(cls, given: Iterable[Hashable], wanted: Iterable[Hashable]) -> Overlap:
        """The overlap of two multisets."""
        ours, theirs = Counter(given), Counter(wanted)
        shared = (ours & theirs).total()
        return cls(shared / ours.total(), shared / theirs.total()) if shared else cls(0.0, 0.0)

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall) if self.precision else 0.0


def word_overlap(given: list[str], wanted: list[str]) -> Overlap:
    """The overlap of two answers' words. As in HotpotQA, yes and no earn no partial credit."""
    if given != wanted and (given in VERDICTS or wanted in VERDICTS):
        return Overlap(0.0, 0.0)
    return Overlap.of(given, wanted)


def range_iou(one: tuple[float, float], other: tuple[float, float]) -> float:
    shared = min(one[1], other[1]) - max(one[0], other[0])
    return shared / (max(one[1], other[1]) - min(one[0], other[0])) if shared > 0 else float(one == other)


def _words(text: str) -> list[str]:
    every = terms(text)
    return [word for word in every if word not in _ARTICLES] or every or text.split()


def numbers(text: str) -> list[Decimal]:
    """The numbers among an answer's terms. The published metrics know nothing of brackets or spaced thousands."""
    return [Decimal(spelled) for spelled in terms(text) if re.fullmatch(r"-?[0-9.]+", spelled)]


def exact_match(answer: str, reference: str) -> float:
    return float(_words(answer) == _words(reference))


def f1(answer: str, reference: str) -> float:
    return word_overlap(_words(answer), _words(reference)).f1


def word_accuracy(answer: str, reference: str) -> float:
    """EVisRAG's accuracy: every word of the reference is in the answer."""
    return float(set(_words(reference)) <= {*_words(answer), *terms(answer)})


def anls(answer: str, reference: str) -> float:
    """Edit similarity, or 0 below a half. It forgives a misspelling, but not another number."""
    if numbers(answer) and numbers(reference) and numbers(answer) != numbers(reference):
        return 0.0
    similarity = Levenshtein.normalized_similarity(*(" ".join(text.lower().split()) for text in (answer, reference)))
    return similarity if similarity >= 0.5 else 0.0


def relaxed_accuracy(answer: str, reference: str) -> float:
    """ChartQA's rule: a number within 5%, and anything else exactly."""
    given, wanted = _sole_number(answer), _sole_number(reference)
    if given is None or not wanted or len(terms(reference)) > 1:
        return exact_match(answer, reference)
    readings = [
        (given, wanted),
        (given / 100 if "%" in answer else given, wanted / 100 if "%" in reference else wanted),
    ]
    return float(any(abs(value - target) <= abs(target) / 20 for value, target in readings))


def mmlongbench(answer: str, reference: str, answer_format: str) -> float:
    """MMLongBench-Doc's rules. Its step of having a model extract the answer is left out."""
    given, wanted = _sole_number(answer), _sole_number(reference)
    if answer_format == "Int" and wanted is not None:
        return float(given == wanted)
    if answer_format == "Float" and wanted is not None:
        return float(given is not None and any(_close(given, wanted * scale) for scale in (1, 100, Decimal("0.01"))))
    if answer_format == "List":
        answers, references = (sorted(map(_bare, elements(text))) for text in (answer, reference))
        if len(answers) != len(references):
            return 0.0
        return min((_string_score(*pair) for pair in zip(answers, references, strict=True)), default=1.0)
    return _string_score(_bare(answer), _bare(reference))


def _sole_number(text: str) -> Decimal | None:
    found = set(numbers(text))
    return found.pop() if len(found) == 1 else None


def _close(given: Decimal, wanted: Decimal) -> bool:
    places = max(min(-int(value.normalize().as_tuple().exponent) for value in (given, wanted)), 2)
    # Rounding alone would make 0 equal to any small reference that had been divided by 100.
    same_rounded = round(float(given), places) == round(float(wanted), places) != 0
    return math.isclose(given, wanted, rel_tol=0.01) or same_rounded


def _bare(text: str) -> str:
    text = re.sub(r"\s*\([^)]*\)", "", text.lower()).strip().rstrip(".").strip("'\"")
    return re.sub(r"\s*(miles?|million)$", "", text).lstrip("$").rstrip("%").strip()


def _string_score(answer: str, reference: str) -> float:
    if _LITERAL.search(reference):
        return exact_match(answer, reference)
    score = anls(answer, reference)
    return score if score > 0.5 else 0.0


def elements(text: str) -> list[str]:
    try:
        parsed = ast.literal_eval(text.strip()) if text.lstrip().startswith("[") else None
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        parsed = None
    if isinstance(parsed, list):
        return [str(element) for element in parsed]
    return [part for part in re.split(r"[;\n]|,(?!\d{3}\b)\s*(?:and\s)?", text.strip("[] ")) if part.strip()]


def squad_words(text: str) -> list[str]:
    """SQuAD's normal form: lower case, with no punctuation or articles, unless nothing else is there."""
    bare = _PUNCTUATION.sub(lambda found: found["numeric"] or "", text.lower().replace("−", "-"))
    return re.sub(r"\b(?:an?|the)\b", " ", bare).split() or bare.split() or text.split()


def in_digits(words: list[str]) -> list[str]:
    return [_DIGITS.get(word, word) for word in words]


def same_words(answer: str, reference: str) -> float:
    return float(squad_words(answer) == squad_words(reference))


def joint_scores(given: list[str], wanted: list[str], cited: Set[object], evidence: Set[object]) -> dict[str, float]:
    """Exact match and F1 of the answer's words, of the evidence, and of both at once."""
    words, places = word_overlap(given, wanted), Overlap.of(cited, evidence)
    return {
        "exact_match": given == wanted,
        "f1": words.f1,
        "evidence_exact_match": cited == evidence,
        "evidence_f1": places.f1,
        "joint_exact_match": given == wanted and cited == evidence,
        "joint_f1": Overlap(words.precision * places.precision, words.recall * places.recall).f1,
    }
