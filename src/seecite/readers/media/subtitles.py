"""Subtitles: read from a file or from inside a video, and written as WebVTT."""

import html
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pysubs2
from av.subtitles.subtitle import AssSubtitle

from seecite.core.errors import UnreadableError
from seecite.readers import text
from seecite.readers.decoding import decode
from seecite.readers.media import streams
from seecite.readers.media.cues import Cue, grouped, spoken_item
from seecite.readers.options import Options, Reading

count_pages = text.count_pages


def read(path: Path, options: Options) -> Reading:
    return ((spoken_item(path, group), None) for group in grouped(from_file(path)))


def from_file(path: Path) -> list[Cue]:
    events = pysubs2.SSAFile.from_string(content := decode(path.read_bytes()), path.suffix[1:].lower())
    if not events and content.removeprefix("WEBVTT").strip():
        raise UnreadableError(f"{path.name} holds no timed text; correct or remove it")
    return list(_cleaned(Cue(event.start / 1000, event.end / 1000, html.unescape(event.plaintext)) for event in events))


def from_stream(path: Path) -> list[Cue]:
    """The first track that is text and covers the speech. A forced one translates only a few lines."""
    with streams.opened(path) as container:
        tracks = (track for track in container.streams.subtitles if track.cctx and track.cctx.codec.text_sub)
        track = next((track for track in tracks if not track.disposition & track.disposition.forced), None)
        cues = []
        for packet in container.demux(track) if track else ():
            if packet.pts is not None and packet.time_base:
                start = max(float(packet.pts * packet.time_base) - streams.origin(container), 0.0)
                lines = [
                    part.dialogue.decode(errors="replace") for part in packet.decode() if isinstance(part, AssSubtitle)
                ]
                cues.append(Cue(start, start + float((packet.duration or 0) * packet.time_base), "\n".join(lines)))
    return list(_cleaned(cues))


def webvtt(cues: Iterable[Cue]) -> str:
    file = pysubs2.SSAFile()
    for cue in cues:
        # Braces and backslashes are pysubs2's own marks.
        words = re.sub(r"[{}\\]", lambda mark: f"&#{ord(mark[0])};", html.escape(cue.text, quote=False))
        file.append(pysubs2.SSAEvent(round(cue.start * 1000), round(cue.end * 1000), words))
    return file.to_string("vtt")


def _cleaned(cues: Iterable[Cue]) -> Iterator[Cue]:
    """Captions that roll up repeat the line before. It is kept once."""
    before = Cue(0, -1, "")
    for cue in sorted(cues):
        lines = [
            " ".join(words)
            for line in re.sub(r"</?[\w:.][^<>]*>", "", cue.text).splitlines()
            if (words := line.split())
        ]
        rolled = cue.start - before.end < 0.05 and lines[:1] == before.text.splitlines()[-1:]
        if said := " ".join(lines[rolled:]):
            yield Cue(cue.start, max(cue.end, cue.start + 0.01), said)
        before = cue._replace(text="\n".join(lines))
