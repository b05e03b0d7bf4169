"""Waiting for the indexed files to change."""

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from watchfiles import Change, watch

from seecite.core.paths import is_under
from seecite.index.ingest.scan import is_clutter

_QUIET_MS = 400
"""A file that is still being copied keeps changing, and is left until it has been quiet for this long."""


def changes(roots: Sequence[Path], library: str, stop: threading.Event | None) -> Iterator[None]:
    """Yields once it is watching, and then after each change. What changes meanwhile is not missed."""

    def matters(change: Change, path: str) -> bool:
        inside = (Path(path).relative_to(root).parts for root in roots if is_under(path, root))
        return any(not any(map(is_clutter, parts)) for parts in inside) and not is_under(path, Path(library))

    # Editors save by replacing a file, which would end a watch on the file itself.
    folders = {root if root.is_dir() else root.parent for root in roots}
    recursive = any(root.is_dir() for root in roots)
    events = watch(
        *folders,
        watch_filter=matters,
        step=_QUIET_MS,
        debounce=30_000,
        rust_timeout=_QUIET_MS,
        yield_on_timeout=True,
        recursive=recursive,
        stop_event=stop,
        ignore_permission_denied=True,
    )
    for number, changed in enumerate(events):
        if changed or not number:
            yield
