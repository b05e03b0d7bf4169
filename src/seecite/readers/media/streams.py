"""Opening a recording, and its clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from PIL import ImageOps
from PIL.Image import Image

from seecite.core.errors import UnreadableError

# Named, because a playlist that poses as a video could have FFmpeg open other files and addresses.
_CONTAINERS = "mov,matroska,avi,mp3,wav,flac,ogg,aac,mpegts"


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    try:
        with av.open(f"file:{path}", options={"format_whitelist": _CONTAINERS}) as container:
            yield container
    except av.FFmpegError as error:
        if isinstance(error, PermissionError | FileNotFoundError):
            raise
        raise UnreadableError("it is damaged or is not a recording; save or download it again") from error


def origin(container: InputContainer) -> float:
    """The timestamp that a player shows as 0:00."""
    return (container.start_time or 0) / av.time_base


def duration(container: InputContainer) -> float:
    """0 if it is not stated, as in a browser's recording."""
    return (container.duration or 0) / av.time_base


def video_stream(container: InputContainer) -> av.VideoStream | None:
    """An album's cover is stored as a video stream too."""
    return next(
        (stream for stream in container.streams.video if Disposition.attached_pic not in stream.disposition), None
    )


def frames(container: InputContainer, stream: Any) -> Iterator[tuple[float, Any]]:
    """A stream's frames with their times. A damaged packet costs only its own moment."""
    zero = origin(container)
    for packet in container.demux(stream):
        try:
            decoded = packet.decode()
        except av.InvalidDataError:
            continue
        yield from ((max(frame.time - zero, 0.0), frame) for frame in decoded if frame.pts is not None)


def upright(frame: av.VideoFrame, edge: int) -> Image:
    """A phone films sideways and notes the turn."""
    image: Image = frame.to_image().rotate(frame.rotation, expand=True)
    return ImageOps.contain(image, (edge, edge)) if max(image.size) > edge else image


def frame_at(path: Path, seconds: float, edge: int) -> Image:
    """The frame that is on the screen at that moment."""
    with opened(path) as container:
        stream, shown = video_stream(container), None
        if stream:
            stream.cctx.thread_type = "AUTO"
            container.seek(int((origin(container) + seconds) * av.time_base))
            for time, frame in frames(container, stream):
                if shown and time > seconds:
                    break
                shown = frame
        if shown is None:
            raise UnreadableError("it has no picture at that moment")
        return upright(shown, edge)
