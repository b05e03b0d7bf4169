"""What has been typed onto a PDF's page: the values of form fields, and notes. Neither is in its text layer."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from seecite.readers.pages.words import Line, Word

_HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_WITHOUT_WORDS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def with_annotations(page: pdfium.PdfPage, lines: list[Line]) -> list[Line]:
    """A value joins the line that its label is on. Boxes are left, bottom, right and top, in the page's units."""
    for added in _annotations(page):
        left, bottom, _, top = added[0].box
        level = [line for line in lines if bottom <= (line[0].box[1] + line[0].box[3]) / 2 <= top]
        if not level:
            lines.append(added)
            continue
        line = min(level, key=lambda line: min(abs(word.box[2] - left) for word in line))
        before = sum(word.box[0] < left for word in line)
        line[before:before] = added
    return lines


def _annotations(page: pdfium.PdfPage) -> Iterator[Line]:
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation, rect = raw.FPDFPage_GetAnnot(page.raw, index), raw.FS_RECTF()
        try:
            shown = not raw.FPDFAnnot_GetFlags(annotation) & _HIDDEN and raw.FPDFAnnot_GetRect(annotation, rect)
            words = _text(page, annotation).split() if shown else []
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
        (left, right), (bottom, top) = sorted([rect.left, rect.right]), sorted([rect.bottom, rect.top])
        if words:
            yield [Word(word, (left, bottom, right, top)) for word in words]


def _text(page: pdfium.PdfPage, annotation: Any) -> str:
    subtype = raw.FPDFAnnot_GetSubtype(annotation)
    if subtype != raw.FPDF_ANNOT_WIDGET:
        return "" if subtype in _WITHOUT_WORDS else _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if page.formenv is None:
        return ""
    form = page.formenv.raw
    if raw.FPDFAnnot_GetFormFieldType(form, annotation) in _TICKED:
        return "[x]" if raw.FPDFAnnot_IsChecked(form, annotation) else "[ ]"
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "ignore").rstrip("\0")
