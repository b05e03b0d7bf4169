"""What several benchmarks' metrics share."""

import re
import string
from collections.abc import Callable, Set

from seecite.evaluation.answers import Overlap, word_overlap
from seecite.evaluation.dataset import Question

# The published scripts delete all punctuation, which makes 1.5 into 15 and -3 into 3. A number's own is kept here.
_PUNCTUATION = re.compile(
    rf"(?P<numeric>(?<![\w)%-])-(?=[$€£]?\.?\d)|(?<![\w.])\.(?=\d)|(?<=\d)[-./:](?=\d))|[{re.escape(string.punctuation)}]"
)
_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
)
_DIGITS = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split())}


def squad_words(text: str) -> list[str]:
    """SQuAD's normal form: lower case, with no punctuation or articles, unless nothing else is there."""
    bare = _PUNCTUATION.sub(lambda found: found["numeric"] or "", text.lower().replace("−", "-"))
    return re.sub(r"\b(?:an?|the)\b", " ", bare).split() or bare.split() or text.split()


def in_digits(words: list[str]) -> list[str]:
    return [_DIGITS.get(word, word) for word in words]


def same_words(answer: str, reference: str) -> float:
    return float(squad_words(answer) == squad_words(reference))


def best(metric: Callable[[str, str], float], answer: str, question: Question) -> float:
    """The score against the closest reference. With no reference, only an abstention is right."""
    if not answer or not question.answers:
        return float(not answer and not question.answers)
    return max(metric(answer, reference) for reference in question.answers)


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
