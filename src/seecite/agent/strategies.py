"""A strategy says which steps the loop takes. A profile says how much room the model gets in them."""

from dataclasses import dataclass, replace
from typing import Literal

from seecite.core.errors import UsageError
from seecite.core.settings import MemoryPolicy, ProfileName

TILE = 512 * 512


@dataclass(frozen=True)
class Strategy:
    name: str
    binds: bool = False
    routing: Literal["preference", "wall"] | None = None
    records: bool = False
    """Whether each hit gets an entry of checked evidence, and the answer rests on those alone."""
    context: Literal["graph", "log", "history", "note"] | None = None
    """What a call is told of earlier searches: the graph; each query and summary; everything; one running note."""
    memory: MemoryPolicy = "described"
    one_shot_prompt: str | None = None
    """The prompt that reads and answers in one generation, after one search."""
    tagged: bool = False
    """Whether that generation writes EVisRAG's four blocks."""
    shows_pages: bool = True
    hits: int | None = None
    """None leaves the number to the profile."""


_FULL = Strategy("full", binds=True, routing="preference", records=True, context="graph", memory="selected")

STRATEGIES = {
    strategy.name: strategy
    for strategy in (
        _FULL,
        Strategy("mmr2", binds=True, routing="wall", context="log"),
        Strategy("evisrag", one_shot_prompt="evisrag", tagged=True, hits=3),
        Strategy("vimrag", context="graph", memory="selected"),
        Strategy("vanilla", one_shot_prompt="direct", hits=3),
        Strategy("text", one_shot_prompt="direct", shows_pages=False, hits=3),
        Strategy("react", context="history"),
        Strategy("summary", context="note"),
        replace(_FULL, name="no-mmr2", binds=False, routing=None),
        replace(_FULL, name="no-evisrag", records=False),
        replace(_FULL, name="no-vimrag", context="log", memory="described"),
    )
}


def strategy_named(name: str | Strategy, memory: MemoryPolicy | None = None) -> Strategy:
    """A memory policy applies to the strategies that keep a graph."""
    if (strategy := STRATEGIES.get(name) if isinstance(name, str) else name) is None:
        raise UsageError(f"Unknown strategy {name!r}. Choose from {', '.join(STRATEGIES)}.")
    return replace(strategy, memory=memory) if memory and strategy.context == "graph" else strategy


@dataclass(frozen=True)
class Profile:
    name: ProfileName
    searches: int
    hits: int
    sources: int
    """The most that one question may read in all."""
    rounds: int
    """How many times it may read for one search, zooms and further pages included."""
    passages: int
    """How many of a hit's best passages are shown."""
    frames: int
    """How many frames of a span of video are shown at once."""
    hit_pixels: int
    zoom_pixels: int
    memory_pixels: int
    """Shared by the remembered visuals."""
    reply_tokens: int


PROFILES = {
    "guided": Profile(
        "guided",
        searches=4,
        hits=8,
        sources=8,
        rounds=3,
        passages=1,
        frames=2,
        hit_pixels=TILE,
        zoom_pixels=5 * TILE,
        memory_pixels=3 * TILE,
        reply_tokens=32,
    ),
    "free": Profile(
        "free",
        searches=20,
        hits=5,
        sources=400,
        rounds=6,
        passages=6,
        frames=6,
        hit_pixels=3 * TILE,
        zoom_pixels=4 * TILE,
        memory_pixels=5 * TILE,
        reply_tokens=2048,
    ),
}
