"""Markdown, as blocks that know their lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from seecite.core.blocks import Code, Field, Heading, ListItem, Paragraph, Row, Words
from seecite.core.source import Source
from seecite.readers import text
from seecite.readers.decoding import decode
from seecite.readers.documents import markup
from seecite.readers.documents.flow import Flow, Grid, Piece
from seecite.readers.documents.properties import file_info
from seecite.readers.documents.runs import TICKED, UNTICKED, raised
from seecite.readers.options import Options, Reading
from seecite.readers.picture import local_path
from seecite.readers.text.secrets import without_keys

count_pages = text.count_pages

_PARSER = MarkdownIt().enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"---\n(?=[\w-]+:)(.*?)\n---(?=\n|\Z)", re.S)
_WIKI_PICTURE = re.compile(r"!\[\[([^|\]\n]{1,300})")
# Any other tag is likelier to be a placeholder, as in <name> or List<String>, than markup.
_FORMATTING = re.compile(r"<!--|</?(a|b|br|code|del|em|font|i|img|ins|kbd|mark|s|small|span|strike|strong|su[bp]|u)\b")
_MAY_HIDE = re.compile(r"^<(del|s|strike)\b|hidden|style")


def read(path: Path, options: Options) -> Reading:
    content, flow = without_keys(decode(path.read_bytes())), Flow(options)
    fields: list[Words] = []
    if front := _FRONT_MATTER.match(content):
        fields = [_field(line, number) for number, line in enumerate(front[1].split("\n"), 2)]
        content = "\n" * front[0].count("\n") + content[front.end() :]
    pieces = list(pieces_in(content))
    yield from flow.items(Source(str(path)), [*fields, *pieces])
    declared = {field.label.text.lower(): field.text for field in fields if isinstance(field, Field)}
    yield file_info(declared, pieces[0].text if pieces and isinstance(pieces[0], Heading) else None)


def pieces_in(content: str, resolve: markup.Resolver = local_path) -> Iterator[Piece]:
    return _pieces(SyntaxTreeNode(_PARSER.parse(content)).children, resolve, 0)


def _field(line: str, number: int) -> Words:
    if (pair := re.fullmatch(r"([\w -]+): +(\S.*)", line)) is None:
        return Paragraph(line, lines=(number, number))
    return Field(pair[2].strip("\"' "), Words(pair[1]), lines=(number, number))


def _pieces(nodes: Sequence[SyntaxTreeNode], resolve: markup.Resolver, depth: int) -> Iterator[Piece]:
    for node in nodes:
        first, last = (node.map[0] + 1, node.map[1]) if node.map else (1, 1)
        match node.type:
            case "heading" | "paragraph":
                inline = node.children[0].token
                assert inline
                words, lines = _shown(inline), (first, first + inline.content.count("\n"))
                is_heading = node.type == "heading"
                block = Heading(words, int(node.tag[1]), lines=lines) if is_heading else Paragraph(words, lines=lines)
                yield from (block, *_pictures(inline, resolve))
            case "fence" | "code_block":
                code, first = node.content.removesuffix("\n"), first + (node.type == "fence")
                yield Code(code, lines=(first, first + code.count("\n")))
            case "bullet_list" | "ordered_list":
                for number, entry in enumerate(node.children, int(node.attrs.get("start", 1))):
                    marker = f"{number}{entry.markup}" if node.type == "ordered_list" else "-"
                    yield from _listed(_pieces(entry.children, resolve, depth + 1), marker, depth)
            case "table":
                yield from _table(node, resolve)
            case "html_block":
                yield from _html(node.content, first, last, resolve)
            case _:
                yield from _pieces(node.children, resolve, depth)


def _listed(pieces: Iterator[Piece], marker: str, depth: int) -> Iterator[Piece]:
    for number, piece in enumerate(pieces):
        if number == 0 and isinstance(piece, Paragraph):
            words = re.sub(r"^\[([ xX])\](?= )", lambda box: UNTICKED if box[1] == " " else TICKED, piece.text)
            yield ListItem(words, marker, depth, lines=piece.lines)
        else:
            yield piece


def _table(table: SyntaxTreeNode, resolve: markup.Resolver) -> Iterator[Piece]:
    rows = []
    for row in (row for group in table.children for row in group.children):
        cells = [inline.token for cell in row.children for inline in cell.children if inline.token]
        rows.append(Row([_shown(cell) for cell in cells], row.map[0] + 1 if row.map else 0))
        yield from (picture for cell in cells for picture in _pictures(cell, resolve))
    yield Grid(rows, int(any(rows[0].cells)))


def _html(html: str, first: int, last: int, resolve: markup.Resolver) -> Iterator[Piece]:
    """The parser keeps no lines. A row is on the line where it opens, and other blocks have those of the whole."""
    lines = enumerate(html.lower().split("\n"), first)
    openings = (number for number, line in lines for _ in range(line.count("<tr")))
    for piece in markup.parse(html, resolve).pieces:
        if isinstance(piece, Grid):
            cells = (row.cells if isinstance(row, Row) else row for row in piece.rows)
            yield replace(piece, rows=[Row(each, next(openings, last)) for each in cells])
        else:
            yield replace(piece, lines=(first, last)) if isinstance(piece, Words) else piece


def _shown(inline: Token) -> str:
    """The words without their markup, on the lines that they were written on."""
    shown: list[str] = []
    hidden_by, is_raised = None, False
    for token in inline.children or ():
        words = token.content
        if token.type in ("softbreak", "hardbreak"):
            shown.append("\n")
        elif token.type in ("s_open", "s_close"):
            hidden_by = "~~" if token.type == "s_open" else None
        elif token.type == "html_inline" and (tag := _FORMATTING.match(words)):
            if tag[1] == "sup":
                is_raised = words[1] != "/"
            elif words[1] == "/":
                hidden_by = None if tag[1] == hidden_by else hidden_by
            elif _MAY_HIDE.search(words) and tag[1] != "img" and not markup.parse(f"{words}x").pieces:
                hidden_by = hidden_by or tag[1]
            shown.append("\n" * words.count("\n") or " " * (tag[1] == "br"))
        elif not hidden_by:
            shown.append(raised(words) if is_raised else words)
    return "".join(shown)


def _pictures(inline: Token, resolve: markup.Resolver) -> Iterator[Piece]:
    """Whether written in Markdown, in HTML or as a wiki's ![[link]]."""
    for token in inline.children or ():
        if token.type == "image":
            yield from markup.picture_at(str(token.attrs["src"]), resolve)
        elif token.type == "html_inline" and token.content.startswith("<img"):
            yield from (piece for piece in markup.parse(token.content, resolve).pieces if not isinstance(piece, Words))
    for address in _WIKI_PICTURE.findall(inline.content):
        yield from markup.picture_at(address, resolve)
