"""A strategy says which steps the loop takes. A profile says how much room the model gets in them."""

from dataclasses import dataclass

from seecite.core.errors import UsageError
from seecite.core.settings import ProfileName

TILE = 512 * 512


@dataclass(frozen=True)
class Strategy:
    name: str
    one_shot_prompt: str | None = None
    """The prompt that reads and answers in one generation. Without one, they are separate, checked steps."""
    tagged: bool = False
    """Whether that generation writes EVisRAG's four blocks."""
    shows_pages: bool = True
    hits: int | None = 3
    """None leaves the number to the profile."""


STRATEGIES = {
    strategy.name: strategy
    for strategy in (
        Strategy("full", hits=None),
        Strategy("evisrag", one_shot_prompt="evisrag", tagged=True),
        Strategy("vanilla", one_shot_prompt="direct"),
        Strategy("text", one_shot_prompt="direct", shows_pages=False),
    )
}


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise UsageError(f"Unknown strategy {name!r}. Choose from {', '.join(STRATEGIES)}.")
    return STRATEGIES[name]


@dataclass(frozen=True)
class Profile:
    name: ProfileName
    hits: int
    rounds: int
    """How many times it may read for one search, zooms and further pages included."""
    passages: int
    """How many of a hit's best passages are shown."""
    hit_pixels: int
    zoom_pixels: int
    memory_pixels: int
    """Shared by the pictures of recorded evidence, when they are shown again."""
    reply_tokens: int


PROFILES = {
    "guided": Profile(
        "guided", hits=5, rounds=3, passages=1, hit_pixels=TILE, zoom_pixels=5 * TILE, memory_pixels=0, reply_tokens=32
    ),
    "free": Profile(
        "free",
        hits=5,
        rounds=4,
        passages=6,
        hit_pixels=3 * TILE,
        zoom_pixels=4 * TILE,
        memory_pixels=5 * TILE,
        reply_tokens=2048,
    ),
}
