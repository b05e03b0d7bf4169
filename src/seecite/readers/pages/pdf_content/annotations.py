"""What has been put onto a PDF's page: the values of form fields, notes and marks. None is in its text layer."""

import ctypes
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from seecite.readers.pages.pdf_content.graphics import Bounds, Patch

_HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_WITHOUT_WORDS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_PASSWORD_FIELD = 1 << 13


class Entry(NamedTuple):
    text: str
    bounds: Bounds


@dataclass
class Annotations:
    values: list[Entry] = field(default_factory=list)
    notes: list[Entry] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    """Marks that may cover the page's text."""


def annotations_of(page: pdfium.PdfPage) -> Annotations:
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        try:
            _add(found, page, annotation)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, page: pdfium.PdfPage, annotation: Any) -> None:
    subtype, rect = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
    if subtype in _WITHOUT_WORDS or raw.FPDFAnnot_GetFlags(annotation) & _HIDDEN:
        return
    raw.FPDFAnnot_GetRect(annotation, rect)
    (left, right), (bottom, top) = sorted([rect.left, rect.right]), sorted([rect.bottom, rect.top])
    bounds = left, bottom, right, top
    if subtype == raw.FPDF_ANNOT_WIDGET:
        entries, text = found.values, _value(page, annotation) if left < right and bottom < top else ""
    else:
        entries, text = found.notes, _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if subtype != raw.FPDF_ANNOT_TEXT:  # A note's icon is not meant to hide anything.
            found.patches.append(Patch(bounds, sys.maxsize))
    if text.strip():
        entries.append(Entry(text, bounds))


def _value(page: pdfium.PdfPage, widget: Any) -> str:
    if page.formenv is None:
        return ""
    form = page.formenv.raw
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in _TICKED:
        return "[x]" if raw.FPDFAnnot_IsChecked(form, widget) else "[ ]"
    if kind == raw.FPDF_FORMFIELD_TEXTFIELD and raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD_FIELD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "ignore").rstrip("\0")
