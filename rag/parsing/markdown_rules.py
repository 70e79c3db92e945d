"""markdown-it rules for wiki syntax, and fast paths for plain prose."""

import re
from collections.abc import Callable
from functools import cache
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block, paragraph, table
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin

from rag.parsing.tree import BLOCKS, VOID, name_set

_HTML = BLOCKS | name_set(
    "a abbr audio b bdi big button canvas cite code colgroup del dfn em font head i iframe ins "
    "kbd label mark noscript option picture q rp rt ruby s samp script select small span strike "
    "strong style sub sup svg template textarea time title tt u var video"
)
# markdown-it silently drops what lies past its own limit, so deeper markers are read as text.
_MAX_NESTING = 40
_END_TAG_OPTIONAL = name_set("br hr wbr p li tr td th dt dd details")
TAG_NAME = re.compile(r"</?([A-Za-z][\w:.-]*+)")
_WIKI_LINK = re.compile(r"(!?)\[\[([^\s\[\]][^\[\]\n]{0,300}+)\]\](?!\()")
_COMPONENT = re.compile(
    r"""<[A-Za-z][\w.-]*+\s(?:"[^"]*+"|'[^']*+'|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"""
    r"""|[^<>{}"'])*+>"""
)
_PLAIN_TEXT = re.compile(r"(?:[^\n\\`*_~\[\]!<&]++|\\[-.()#+_!]|\[(?![^\]]{0,1000}+\]))++")
_TAB = re.compile(r'===[+!]* +"(.+)"\s*$')


def markup_predicate(text: str) -> Callable[[str], bool]:
    """A predicate that tells this text's HTML tags from placeholders such as <hostname>."""
    closed = {name.lower() for name in re.findall(r"</([A-Za-z][\w:.-]*+)\s*+>", text)}
    if "tr" in closed:
        closed.add("table")  # its end tag is often forgotten

    def is_markup(tag: str) -> bool:
        match = TAG_NAME.match(tag)
        if match is None:
            return tag.startswith("<!--")
        name = match[1].lower()
        if name in _END_TAG_OPTIONAL:
            return True
        if name in _HTML or name in VOID:
            return name in closed or "=" in tag or tag.endswith("/>")
        is_component = match[1][0].isupper() or "-" in name
        return (is_component and name in closed) or (
            tag.endswith("/>") and (is_component or "=" in tag)
        )

    return is_markup


@cache
def markdown_parser(*, indented_code: bool = True, html_blocks: bool = True) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING + 10}).enable(
        ["table", "strikethrough"]
    )
    parser.use(admon_plugin)
    parser.block.ruler.before("lheading", "tab", _tab, {"alt": ["paragraph"]})
    parser.block.ruler.at(
        "html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]}
    )
    parser.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
    parser.block.ruler.before("table", "prose", _prose)
    parser.inline.ruler.at("text", _text)
    parser.inline.ruler.before("link", "wiki_link", _wiki_link)
    parser.inline.ruler.after("html_inline", "component", _component)
    # URLs are checked and encoded later, once, for every format.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    if not indented_code:
        parser.disable("code")
    if not html_blocks:
        parser.disable("html_block")
    return parser


def split_tags(html: str) -> list[Token]:
    """Split raw HTML into html_inline tokens and the unchanged text between them."""
    return _tag_parser().parseInline(html)[0].children or []


@cache
def _tag_parser() -> MarkdownIt:
    return MarkdownIt("zero", {"html": True}).enable("html_inline")


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _prose(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Fast path for a paragraph in which no line can start another kind of block."""
    if state.level > _MAX_NESTING:
        return paragraph(state, start, end, silent)
    if state.is_code_block(start) or not _line(state, start)[:1].isalpha():
        return False
    stop = start + 1
    while stop < state.lineMax and not state.isEmpty(stop):
        if not _line(state, stop)[0].isalpha():
            return False
        stop += 1
    state.line = stop
    state.push("paragraph_open", "p", 1)
    inline = state.push("inline", "", 0)
    inline.content, inline.children = (
        state.getLines(start, stop, state.blkIndent, False).strip(),
        [],
    )
    state.push("paragraph_close", "p", -1)
    return True


def _text(state: StateInline, silent: bool) -> bool:
    """Fast path over text, punctuation and escapes that no other rule handles."""
    match = _PLAIN_TEXT.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        state.append_pending(match[0].replace("\\", ""))
    state.pos = match.end()
    return True


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """As on GitHub, except that a row with too many cells loses none."""
    first = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    cells = (token for token in state.tokens[first:] if token.type == "inline" and token.map)
    for number, group in groupby(cells, lambda token: (token.map or [0])[0]):
        row, line = list(group), _line(state, number).strip().removeprefix("|").removesuffix("|")
        if line.count("|") - line.count("\\|") < len(row):
            continue
        # The usual cause is an unescaped pipe inside a code span.
        line = re.sub("`[^`]*+`", lambda code: re.sub(r"\\?\|", r"\\|", code[0]), line)
        texts = escapedSplit(line)
        texts[len(row) - 1 :] = ["|".join(texts[len(row) - 1 :]).rstrip("| ")]
        for column, cell in enumerate(row):
            cell.content = texts[column].strip() if column < len(texts) else ""
    return True


def _html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    line = _line(state, start)
    if not line.startswith("<"):
        return False
    is_markup = state.env["is_markup"](line[: line.find(">") + 1 or None])
    return is_markup and html_block(state, start, end, silent)


def _tab(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A content tab of Material for MkDocs: `=== "Label"`, then indented content."""
    match = _TAB.match(_line(state, start))
    if match is None or silent:
        return match is not None
    stop = start + 1
    indent = state.sCount[start] + 4
    while stop < end and (state.isEmpty(stop) or state.sCount[stop] >= indent):
        stop += 1
    state.push("details_open", "details", 1)
    state.push("summary", "summary", 0).content = match[1]
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, stop
    state.md.block.tokenize(state, start + 1, stop)
    state.blkIndent, state.lineMax = outer
    state.push("details_close", "details", -1)
    state.line = stop
    return True


def _wiki_link(state: StateInline, silent: bool) -> bool:
    match = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    # Lists of lists, as in [[1, 2]], and indexes, as in x[[1]], are not links.
    if match is None or not re.search(r"[^\W\d]|\d-\d", match[2]):
        return False
    if not silent:
        state.push("wiki_link", "a", 0).content = match[2]
    state.pos = match.end()
    return True


def _component(state: StateInline, silent: bool) -> bool:
    """A JSX or Vue tag, whose attributes are not valid HTML."""
    match = _COMPONENT.match(state.src, state.pos, min(state.posMax, state.pos + 3000))
    if match is None or "=" not in match[0] or not state.env["is_markup"](match[0]):
        return False
    if not silent:
        attributes = " ".join(re.findall(r'(?<=\s)[\w-]++="[^"]*+"', match[0]))
        end = "/>" if match[0].endswith("/>") else ">"
        state.push("html_inline", "", 0).content = f"{match[0].split()[0]} {attributes}{end}"
    state.pos = match.end()
    return True
