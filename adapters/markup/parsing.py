"""Flatten markdown-it's tree into a document."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from adapters.markup.document import BLANK, Code, Line, Span, Style, merged
from adapters.markup.tables import lay_out_table

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_BREAK_TAG = re.compile(r"<br\s*/?>", re.IGNORECASE)
# Other schemes are no use in chat, and `tg://user` pings.
_HTTP_URL = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_BARE_URL = re.compile(
    r"""https?://\w (?: [^\s<>"`()\[\]\u3000-\u303f\uff00-\uffef] | \([^\s<>"`()]*\) )*
        (?<![.,;:!?'*])""",
    re.VERBOSE,
)
_LANGUAGE = re.compile(r"[A-Za-z0-9+#-]{1,20}(?!\S)")
# Platforms nest styles differently, so one is kept: the one that changes the meaning most.
_STYLES: dict[str, Style] = {"s": "strike", "strong": "bold", "em": "italic"}
_MAX_INDENT = 24


def parse(markdown: str) -> list[Line | Code]:
    # HTML stays text, and so does `[1]: ...`, which would otherwise turn citation marks into links.
    parser = MarkdownIt("js-default").disable("reference")
    parser.inline.ruler.before("autolink", "break_tag", _break_tag)
    tokens = parser.parse(_UNPRINTABLE.sub(" ", markdown))
    for token in tokens:
        # Emphasis nests without limit, so inline tokens are read flat and kept out of the tree.
        token.meta["inline"], token.children = token.children, None
    return _blocks(SyntaxTreeNode(tokens).children, spaced=True)


def _break_tag(state: StateInline, silent: bool) -> bool:
    match = _BREAK_TAG.match(state.src, state.pos, state.posMax)
    if match:
        if not silent:
            state.push("hardbreak", "br", 0)
        state.pos = match.end()
    return bool(match)


def _blocks(nodes: Sequence[SyntaxTreeNode], *, spaced: bool) -> list[Line | Code]:
    document: list[Line | Code] = []
    for node in nodes:
        block = _block(node)
        if block and document and spaced:
            document.append(BLANK)
        document += block
    return document


def _block(node: SyntaxTreeNode) -> Sequence[Line | Code]:
    match node.type:
        case "paragraph" | "heading":
            return _lines(node, bold=node.type == "heading")
        case "fence" | "code_block":
            language = _LANGUAGE.match(node.info.strip())
            text = node.content.strip("\n")
            return [Code(text, language[0] if language else "")] if text.strip() else []
        case "blockquote":
            # Code blocks stay unquoted: they stand out already, and Slack cannot quote them.
            return [
                replace(item, quoted=True) if isinstance(item, Line) and item.spans else item
                for item in _blocks(node.children, spaced=True)
            ]
        case "bullet_list" | "ordered_list":
            return list(_list(node))
        case "table":
            rows = [row for section in node.children for row in section.children]
            return lay_out_table([[_lines(cell) for cell in row.children] for row in rows])
        case _:
            return [Line((Span("———"),))]


def _list(node: SyntaxTreeNode) -> Iterator[Line | Code]:
    for number, entry in enumerate(node.children, int(node.attrs.get("start", 1))):
        marker = f"{number}. " if node.type == "ordered_list" else "• "
        items = _blocks(entry.children, spaced=False)
        if not items or isinstance(items[0], Code):
            yield Line((Span(marker.strip()),))
        for position, item in enumerate(items):
            if isinstance(item, Line) and item.spans:
                prefix = ("    " if position else marker) + item.prefix
                item = replace(item, prefix=prefix[-_MAX_INDENT:])
            yield item


def _lines(node: SyntaxTreeNode, *, bold: bool = False) -> list[Line]:
    rows: list[list[Span]] = [[]]
    opened = ["strong"] if bold else []
    url = ""
    for token in node.children[0].meta["inline"] or ():
        style: Style = next((style for tag, style in _STYLES.items() if tag in opened), "")
        if token.type == "link_open":
            url = _http_url(token, "href")
        elif token.type == "link_close":
            url = ""
        elif token.nesting:
            (opened.append if token.nesting > 0 else opened.remove)(token.tag)
        elif token.type in ("softbreak", "hardbreak") and not url:
            rows.append([])
        else:
            rows[-1].append(_span(token, style, url))
    lines = (Line(tuple(_with_bare_links(merged(row)))) for row in rows)
    return [line for line in lines if line.text.strip()]


def _span(token: Token, style: Style, url: str) -> Span:
    text = (
        re.sub(r"[\r\n]", " ", _UNPRINTABLE.sub(" ", token.content)) if token.tag != "br" else " "
    )
    if token.type == "image":
        url = url or _http_url(token, "src")
        text = text or url
    code = token.type == "code_inline" and not url and bool(text.strip())
    if (code or url) and style != "strike":
        style = ""
    return Span(text, style, code, url)


def _http_url(token: Token, attribute: str) -> str:
    url = str(token.attrs[attribute])
    return _encoded(url) if _HTTP_URL.match(url) else ""


def _encoded(url: str) -> str:
    """Percent-encode every character that would end a link on some platform."""
    return quote(url, safe="%/:?#[]@!$&+,;=")


def _with_bare_links(spans: Sequence[Span]) -> Iterator[Span]:
    """Turn bare URLs into links, so that escaping cannot damage them."""
    for span in spans:
        if span.code or span.url:
            yield span if span.text.strip() else replace(span, text=span.url)
            continue
        start = 0
        for match in _BARE_URL.finditer(span.text):
            if match.start() > start:
                yield replace(span, text=span.text[start : match.start()])
            yield replace(span, text=match[0], url=_encoded(match[0]))
            start = match.end()
        if start < len(span.text):
            yield replace(span, text=span.text[start:])
