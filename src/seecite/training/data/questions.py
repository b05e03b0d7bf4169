"""Having a teacher write questions about sampled items."""

import random
from dataclasses import dataclass

from pydantic import BaseModel

from seecite.agent.episode import Episode
from seecite.agent.grounding.quotes import occurrences
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.fields import Statement, Words
from seecite.agent.prompting.views import View
from seecite.agent.wording import declines
from seecite.core.items import Item
from seecite.core.retrieval import Query, RetrievedItem
from seecite.core.terms import terms
from seecite.evaluation.dataset import Place
from seecite.index.retrieval.scope import Scope
from seecite.models.formats import Schema
from seecite.readers.picture import jpeg
from seecite.readers.pixels import render
from seecite.tools.toolbox import Toolbox
from seecite.training.data.tasks import MODEL_LABELLED, Task

KINDS = ("single-hop", "multi-hop", "photo", "unanswerable")
_SHARES = (4, 3, 1, 2)
_DRAWS = 20
_ALIKE = 8
_PHOTO_EDGE = 640


class Invention(BaseModel):
    first_quote: Statement = ""
    second_quote: Statement = ""
    question: Statement
    answer: Words


@dataclass(frozen=True)
class Seed:
    """What one question is to be about."""

    name: str
    kind: str
    items: list[Item]
    pictured: Item | None = None
    """The picture that stands in for the asker's photo."""

    @classmethod
    def drawn(cls, name: str, scope: Scope) -> Seed | None:
        """Draw a seed, the same for the same name. A kind that the library cannot supply becomes single-hop."""
        rng = random.Random(name)
        (kind,) = rng.choices(KINDS, _SHARES)
        ids = scope.catalogue.item_ids
        items = scope.items([rng.choice(ids) for _ in range(_DRAWS if ids else 0)])
        if kind == "photo":
            if owners := sorted(scope.catalogue.pictures):
                owner = rng.choice(owners)
                if len(pair := scope.items([owner, scope.catalogue.pictures[owner][0]])) == 2:
                    return cls(name, kind, pair[:1], pair[1])
            if picture := next((item for item in items if item.is_mostly_picture), None):
                return cls(name, kind, [picture], picture)
        if items and kind == "multi-hop" and (linked := _linked(items[0], Toolbox(scope))):
            return cls(name, kind, [items[0], linked])
        return cls(name, kind if kind == "unanswerable" else "single-hop", items[:1]) if items else None

    def photo(self) -> bytes | None:
        """The asker's photo as a JPEG. It is a crop, so that it is not the very picture that the library holds."""
        left, top, right, bottom = (random.Random(f"{self.name} {side}").uniform(0, 0.15) for side in range(4))
        return jpeg(render(self.pictured, (left, top, 1 - right, 1 - bottom), _PHOTO_EDGE)) if self.pictured else None


def invent(episode: Episode, seed: Seed) -> Steps[Task | None]:
    """A task whose evidence is the seed's items, or None if the teacher's question is unusable."""
    views = [View.of(RetrievedItem.whole(item), episode.limits) for item in seed.items]
    written = yield from episode.model.call(
        "invent", "invent", Schema(Invention), views, max_tokens=768, kind=seed.kind
    )
    question, answer = written.question.strip(), written.answer.strip()
    if not terms(question) or declines(answer) or occurrences(answer, question):
        return None
    places = []
    for view, quote in zip(views, (written.first_quote, written.second_quote), strict=False):
        source, is_real = view.item.source, bool(occurrences(quote, view.item.text))
        if not (is_real or view.shows_pixels):
            return None
        where = {name: getattr(source, name) for name in ("member", "page", "start", "end")}
        where |= {} if source.page else {"lines": source.lines, "part": source.part}
        places.append(Place(file=source.path, quote=quote if is_real else None, **where))
    task = Task(id=seed.name, question=question, answers=[answer], evidence=places, tags=[MODEL_LABELLED, seed.kind])
    return task.without_evidence() if seed.kind == "unanswerable" else task


def _linked(item: Item, tools: Toolbox) -> Item | None:
    """Of the items most like this one, the first that it names, or else the first.

    A name alone is no link: every step of a manual names its section "Tap".
    """
    named = tools.search.titled(item.text)
    hits = tools.search(Query(item.text[:400]), _ALIKE) if terms(item.text) else ()
    alike = [found.item for found in hits if found.item.source != item.source]
    return min(alike, key=lambda other: other.source not in named, default=None)
