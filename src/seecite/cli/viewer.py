"""`ask --open`: the cited pages, marked, in the user's browser."""

import base64
import html
import io
import tempfile
import webbrowser
from pathlib import Path

from seecite.agent.answer import Answer
from seecite.core.source import Source
from seecite.library import Library

_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{question}</title>
<style>
  :root {{ color-scheme: light dark; font: 16px/1.5 system-ui }}
  body {{ max-width: 56rem; margin: 2rem auto; padding: 0 1rem }}
  img {{ max-width: 100%; border: 1px solid #8886 }}
  blockquote {{ margin: 0 0 1rem; padding-left: 1rem; border-left: 4px solid #d9480f }}
</style>
<p>{question}</p>
<h1>{answer}</h1>
{sources}
"""


def open_sources(library: Library, answer: Answer) -> Path:
    """Write one self-contained page that only this user can read, and open it."""
    places = [(citation.source, citation.quote) for citation in answer.citations]
    places += [(hit.source, hit.text) for hit in answer.closest]
    sources = "\n".join(_section(library, source, quote) for source, quote in places)
    page = _PAGE.format(question=html.escape(answer.trace.question), answer=html.escape(answer.text), sources=sources)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="seecite-", suffix=".html", delete=False) as file:
        file.write(page)
    webbrowser.open(Path(file.name).as_uri())
    return Path(file.name)


def _section(library: Library, source: Source, quote: str | None) -> str:
    label = html.escape(str(source))
    section = f"<h3>{label}</h3>" + (f"<blockquote>{html.escape(quote)}</blockquote>" if quote else "")
    if page := library.render(source):
        buffer = io.BytesIO()
        page.save(buffer, "JPEG", quality=88)
        section += f'<img alt="{label}" src="data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}">'
    return section
