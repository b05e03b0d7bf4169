"""What a PDF's page draws besides its words: rules, patches of colour and pictures, in the order of drawing."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

type Bounds = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's own units."""
type Colour = tuple[int, int, int, int]

_THICKEST_RULE = 3
_MOST_SEGMENTS = 400
_DEEPEST_FORM = 15


class Patch(NamedTuple):
    """Something that may lie over text or under it."""

    bounds: Bounds
    order: int
    colour: Colour | None = None
    is_solid: bool = False
    """Whether it fills its bounds with that colour."""
    image: Any = None


@dataclass
class Graphics:
    rules: list[Bounds] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    order: dict[int, int] = field(default_factory=dict)
    """When each text object is drawn, by its address."""
    texts: list[tuple[int, Any]] = field(default_factory=list)
    """The text objects, each after its order."""
    groups: dict[int, int] = field(default_factory=dict)
    """For a text object inside a form object, which may be cropped or switched off as a whole, that form's address."""

    @property
    def images(self) -> list[Patch]:
        return [patch for patch in self.patches if patch.image]


def address(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def colour_of(handle: Any, of_outline: bool = False) -> Colour:
    get = raw.FPDFPageObj_GetStrokeColor if of_outline else raw.FPDFPageObj_GetFillColor
    red, green, blue, alpha = parts = [ctypes.c_uint() for _ in range(4)]
    return (red.value, green.value, blue.value, alpha.value) if get(handle, *parts) else (0, 0, 0, 255)


def bounds_of(handle: Any) -> Bounds:
    left, bottom, right, top = edges = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(handle, *edges)
    return left.value, bottom.value, right.value, top.value


class Clips:
    """The regions to which objects are cut off. Many objects share one outline, so each is measured once."""

    def __init__(self) -> None:
        self._known: dict[int, Bounds] = {}

    def of(self, handle: Any) -> list[Bounds]:
        clip, found = raw.FPDFPageObj_GetClipPath(handle), []
        for path in range(raw.FPDFClipPath_CountPaths(clip)):
            if (key := address(raw.FPDFClipPath_GetPathSegment(clip, path, 0))) and key not in self._known:
                count = raw.FPDFClipPath_CountPathSegments(clip, path)
                xs, ys = zip(
                    *(_point(raw.FPDFClipPath_GetPathSegment(clip, path, at)) for at in range(count)), strict=True
                )
                self._known[key] = min(xs), min(ys), max(xs), max(ys)
            found += [self._known[key]] if key else []
        return found


def _point(segment: Any) -> tuple[float, float]:
    raw.FPDFPathSegment_GetPoint(segment, x := ctypes.c_float(), y := ctypes.c_float())
    return x.value, y.value


def graphics_of(page: pdfium.PdfPage) -> Graphics:
    found = Graphics()
    for order, (handle, kind, matrix, form) in enumerate(_objects(page.raw, None, 0, 0)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            found.order[key := address(handle)] = order
            found.texts.append((order, handle))
            if form:
                found.groups[key] = form
        else:
            bounds = matrix.on_rect(*bounds_of(handle)) if matrix else bounds_of(handle)
            if kind == raw.FPDF_PAGEOBJ_PATH:
                _add_path(found, handle, bounds, order, matrix)
            else:
                found.patches.append(Patch(bounds, order, image=handle if kind == raw.FPDF_PAGEOBJ_IMAGE else None))
    return found


def _objects(
    parent: Any, matrix: pdfium.PdfMatrix | None, form: int, depth: int
) -> Iterator[tuple[Any, int, Any, int]]:
    count, get = (
        (raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject)
        if depth
        else (raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject)
    )
    for index in range(count(parent)):
        handle = get(parent, index)
        if (kind := raw.FPDFPageObj_GetType(handle)) != raw.FPDF_PAGEOBJ_FORM:
            yield handle, kind, matrix, form
        elif depth < _DEEPEST_FORM:
            yield from _objects(handle, _matrix(handle, matrix), form or address(handle), depth + 1)


def _matrix(handle: Any, outer: pdfium.PdfMatrix | None) -> pdfium.PdfMatrix:
    raw.FPDFPageObj_GetMatrix(handle, own := raw.FS_MATRIX())
    matrix = pdfium.PdfMatrix.from_raw(own)
    return matrix.multiply(outer) if outer else matrix


def _add_path(found: Graphics, handle: Any, bounds: Bounds, order: int, matrix: pdfium.PdfMatrix | None) -> None:
    short, long = sorted([bounds[2] - bounds[0], bounds[3] - bounds[1]])
    if long < 2 * _THICKEST_RULE:
        return
    raw.FPDFPath_GetDrawMode(handle, filled := ctypes.c_int(), stroked := ctypes.c_int())
    colour = colour_of(handle) if filled.value else None
    has_outline = stroked.value and colour_of(handle, of_outline=True)[3]
    if short <= _THICKEST_RULE:
        found.rules += [bounds] if has_outline or (colour and colour[3]) else []
        return
    segments = raw.FPDFPath_CountSegments(handle)
    if colour and colour[3]:
        found.patches.append(Patch(bounds, order, colour, is_solid=segments <= 5 and colour[3] == 255))
    if has_outline:
        raw.FPDFPageObj_GetStrokeWidth(handle, width := ctypes.c_float())
        if not filled.value and width.value > _THICKEST_RULE:
            found.patches.append(Patch(bounds, order))  # A marker pen.
        elif segments <= _MOST_SEGMENTS:
            found.rules += _straight_lines(handle, segments, _matrix(handle, matrix))


def _straight_lines(path: Any, segments: int, matrix: pdfium.PdfMatrix) -> Iterator[Bounds]:
    """The level and upright parts of an outline."""
    last = None
    for index in range(segments):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        point = matrix.on_point(*_point(segment))
        if last and raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO:
            (left, right), (bottom, top) = sorted([last[0], point[0]]), sorted([last[1], point[1]])
            if min(right - left, top - bottom) < 0.5 and max(right - left, top - bottom) > 2 * _THICKEST_RULE:
                yield left, bottom, right, top
        last = point
