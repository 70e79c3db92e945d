"""Markdown as a tree of a few known elements. The console builds its DOM from this, and so
never parses markup itself."""

import re
from collections.abc import Collection, Iterable

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from pydantic import BaseModel, Field

from agent.answer import Answer

_MARK = re.compile(r"\[([0-9]{1,4})\](?!\()")
_BREAK_TAG = re.compile(r"<br\s*/?>", re.IGNORECASE)
_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_DEEPEST = 24


class Target(BaseModel):
    source: str
    path: str
    anchor: str


class Element(BaseModel):
    tag: str = Field(description="An HTML element's name, or `cite` for a citation mark.")
    children: list["Element | str"] = []
    href: str | None = Field(default=None, exclude_if=lambda value: value is None)
    page: Target | None = Field(
        default=None,
        exclude_if=lambda value: value is None,
        description="The indexed page that a link leads to.",
    )
    n: int | None = Field(
        default=None,
        exclude_if=lambda value: value is None,
        description="The number of a mark, or of a list's first item.",
    )


Nodes = list[Element | str]


def render(markdown: str, marks: Collection[int | None] = ()) -> Nodes:
    """`marks` are the numbers that cite a source. Any other bracket stays text."""

    def own_syntax(state: StateInline, silent: bool) -> bool:
        if silent:  # only a link's label is being measured
            return False
        if (match := _MARK.match(state.src, state.pos, state.posMax)) and int(match[1]) in marks:
            state.push("mark", "cite", 0).attrSet("start", int(match[1]))
        elif match := _BREAK_TAG.match(state.src, state.pos, state.posMax):
            state.push("hardbreak", "br", 0)
        else:
            return False
        state.pos = match.end()
        return True

    # HTML stays text, and so does `[1]: ...`, which would turn citation marks into links.
    parser = MarkdownIt("js-default").disable("reference")
    parser.inline.ruler.before("link", "own_syntax", own_syntax)
    return _tree(each for token in parser.parse(markdown) for each in _flat(token))


def render_answer(answer: Answer) -> Nodes:
    return render(answer.answer, [source.n for source in answer.sources])


def _flat(token: Token) -> list[Token]:
    return (token.children or []) if token.type == "inline" else [token]


def _tree(tokens: Iterable[Token]) -> Nodes:
    opened = [Element(tag="root")]
    for token in tokens:
        parent = opened[-1]
        if token.nesting < 0:
            opened.pop()
        elif token.nesting == 0:
            parent.children.append(_leaf(token))
        elif token.hidden or len(opened) > _DEEPEST:
            opened.append(parent)
        else:
            opened.append(_element(token))
            parent.children.append(opened[-1])
    return opened[0].children


def _element(token: Token) -> Element:
    href = str(token.attrs.get("href") or token.attrs.get("src") or "")
    if token.tag in ("a", "img"):
        return Element(tag="a", href=href) if _SAFE_LINK.match(href) else Element(tag="span")
    start = token.attrs.get("start")
    return Element(tag=token.tag, n=None if start is None else int(start))


def _leaf(token: Token) -> Element | str:
    match token.type:
        case "fence" | "code_block":
            return Element(tag="pre", children=[token.content.rstrip("\n")])
        case "code_inline":
            return Element(tag="code", children=[token.content])
        case "image":  # loading it would tell another host what is being read
            link = _element(token)
            link.children.append(token.content or link.href or "")
            return link
        case "softbreak" | "hardbreak" | "hr" | "mark":
            return _element(token)
    return token.content
