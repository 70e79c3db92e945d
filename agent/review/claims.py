"""Splitting a model's Markdown into the claims that review checks one by one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from markdown_it import MarkdownIt

from rag.pages.plain import escape_markdown
from rag.text.sentences import sentence_ranges
from rag.text.words import strip_invisible, words

_MARK = re.compile(
    r"(?P<text>\\.|(`+).+?\2)"
    r"|[ \t]?[\[【]{1,2}\^?(?:(?:source|passage) ?)?(?P<numbers>\d{1,4}(?:\s*[,，、–-]\s*\d{1,4})*)"
    r"[\]】]{1,2}(?:\([^()\s]*\))?(?:,(?= ?\[\d))?",
    re.IGNORECASE,
)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([\w+#-]*)[^`]*$")
_LINE_START = re.compile(r"(\s*)(?:>\s*)*(?:(#{1,6}) +|([-*+•]|\d{1,3}[.)]) +)?")
_TABLE_RULE = re.compile(r"\s*\|?[\s:|-]*-[\s:|-]*\|[\s:|-]*$")
_SOURCE_LIST = re.compile(
    r"[#*\s]*(?:sources?|references?|citations?|来源|参考资料)[*:：\s]*$", re.I
)
_OPENER = re.compile(
    r"\**(?:sure|certainly|of course|answer|好的|答案?)\**"
    r"(?:[,，:：]|[.!。！]| [-–—])\**(?:\s+|$|(?=[^\x00-\x7f]))(?!\d)",
    re.IGNORECASE,
)
YES_OR_NO = (
    r"(?:(?P<yes>yes|yep|absolutely|是的?|对|可以|能|需要)|no|nope|不是?|不行|不可以|不能|不需要"
    r"|not (?:necessarily|always|automatically|usually|exactly|quite|really))"
)
# It is checked together with the sentence after it, which gives its reason.
_BARE_ANSWER = re.compile(rf"\**{YES_OR_NO}[*.!。！]*", re.IGNORECASE)
_ENDS_WITH_MARK = re.compile(
    r"(?:[\]】][.!?]\s+|[\]】][。！？]\s*|[.!?。！？] ?\[\d+\]\s+|[\]】]\s*\n)$"
)
_PARSER = MarkdownIt("commonmark").disable(["html_block", "html_inline"])
_STYLES = {"strong_open": "**", "strong_close": "**", "em_open": "*", "em_close": "*"}


@dataclass(frozen=True)
class Claim:
    kind: Literal["sentence", "lead-in", "code"]
    written: str  # as the model wrote it, without citation marks such as [1]
    marks: tuple[int, ...] = ()
    bullet: str = ""  # of the list item that it is in, with its indent
    line: int = 0
    mark_before_stop: bool = False
    mark_places: tuple[int, ...] = ()  # where each mark stood in `written`
    is_uncited: bool = False  # no sentence of its paragraph or item has a mark


@dataclass(frozen=True)
class Content:
    """A parsed claim. The answer is rebuilt from these parts, so it has no unchecked markup."""

    markdown: str
    text: str
    code: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    has_image: bool = False


def split_claims(text: str, *, finished: bool = True) -> list[Claim]:
    """While the text is unfinished, the last claim is left out if it may be incomplete."""
    text = strip_invisible(text.replace("\r\n", "\n"))
    text = re.sub(r"(?<!`)`` ?([^`\n]*?) ?''", r'"\1"', text)  # TeX's quotation marks, not code
    claims = list(_claims(_with_yes_joined(text.split("\n")), finished))
    if finished or not claims or claims[-1].kind == "code":
        return claims
    if _ENDS_WITH_MARK.search(text) and not _BARE_ANSWER.fullmatch(claims[-1].written):
        return claims
    # An incomplete mark at the end may belong to the claim before it.
    return claims[: -2 if re.search(r"[.!?。！？]\s*[\[【][^\]】]*$", text) else -1]


def take_marks(markdown: str) -> tuple[str, list[tuple[int, int]]]:
    """The text without its marks, and the position and number of each."""
    kept, marks, start = "", [], 0
    for match in _MARK.finditer(markdown):
        if match["numbers"]:
            kept += markdown[start : match.start()]
            start = match.end()
            marks += [(len(kept), int(number)) for number in re.findall(r"\d+", match["numbers"])]
    return kept + markdown[start:], marks


def read_content(claim: Claim) -> Content:
    if claim.kind == "code":
        body = "\n".join(claim.written.split("\n")[1:-1])
        return Content(claim.written, body, code=(body,))
    markdown, text, code, links, has_image = "", "", [], [], False
    for token in _PARSER.parseInline(claim.written)[0].children or ():
        if token.type == "text":
            text += strip_invisible(token.content)
            markdown += escape_markdown(strip_invisible(token.content))
        elif token.type == "code_inline":
            text += token.content
            code.append(token.content)
            pad = " " if "`" in token.content else ""
            markdown += f"{token.markup}{pad}{token.content}{pad}{token.markup}"
        elif token.type == "link_open":
            links.append(str(token.attrs["href"]))
            markdown += "["
        elif token.type == "link_close":
            markdown += f"]({links[-1].replace('(', '%28').replace(')', '%29')})"
        else:
            has_image |= token.type == "image"
            markdown += _STYLES.get(token.type, "")
    return Content(
        re.sub(r"^([#>+=-])", r"\\\1", markdown), text, tuple(code), tuple(links), has_image
    )


def _with_yes_joined(lines: list[str]) -> list[str]:
    """A first line that is only "Yes." goes into the paragraph after it."""
    filled = [number for number, line in enumerate(lines) if line.strip()][:2]
    if len(filled) < 2 or not _BARE_ANSWER.fullmatch(take_marks(lines[filled[0]])[0].strip()):
        return lines
    first, second = filled
    if not re.match(r"\**[^\W\d]", lines[second]):  # a list, a heading or code
        return lines
    return [*[""] * second, f"{lines[first].strip()} {lines[second]}", *lines[second + 1 :]]


def _claims(lines: list[str], finished: bool) -> Iterator[Claim]:
    numbered = iter(enumerate(lines))
    header: list[str] = []
    previous: Claim | None = None  # a mark that stands alone belongs to the claim before it
    for number, line in numbered:
        found: list[Claim] = []
        if fence := _FENCE.match(line):
            code = _code(fence, numbered)
            if code is None and not finished:
                found = [Claim("sentence", "")]  # a placeholder for the unfinished block
            elif code:
                found = [Claim("code", code, line=number)]
        elif previous and _SOURCE_LIST.match(take_marks(line)[0]):
            break  # the bot lists the sources itself
        elif _TABLE_RULE.match(line):
            continue
        elif line.lstrip().startswith("|"):
            cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
            if header:
                row = "; ".join(
                    f"{name}: {cell}" for name, cell in zip(header, cells, strict=False)
                )
                found = list(_sentences(f"- {row}", number))
            header = header or cells
        elif words(take_marks(line)[0]):
            header = []
            found = list(_sentences(line, number))
        elif previous and (late := [n for _, n in take_marks(line)[1]]):
            previous = replace(previous, marks=(*previous.marks, *late), is_uncited=False)
        for claim in found:
            if previous:
                yield previous
            previous = claim
    if previous:
        yield previous


def _code(fence: re.Match[str], lines: Iterator[tuple[int, str]]) -> str | None:
    """None if the block never closes: an incomplete command must not be shown."""
    indent = len(fence[0]) - len(fence[0].lstrip())
    body: list[str] = []
    for _, line in lines:
        closing = take_marks(line)[0].strip()
        if closing.startswith(fence[1]) and not closing.strip(fence[1][0]):
            return "\n".join([fence[1] + fence[2][:20], *body, fence[1]]) if any(body) else ""
        body.append(re.sub(rf"^ {{0,{indent}}}", "", line))
    return None


def _sentences(line: str, number: int) -> Iterator[Claim]:
    start = _LINE_START.match(line)
    assert start
    indent, heading, marker = start.groups()
    bullet = f"{indent[:8]}{marker if marker[0].isdigit() else '-'} " if marker else ""
    text, marks = take_marks(line[start.end() :])
    ranges = sentence_ranges(text)
    if ranges[1:] and _BARE_ANSWER.fullmatch(text[slice(*ranges[0])].strip()):
        ranges[:2] = [(ranges[0][0], ranges[1][1])]
    for first, last in ranges:
        written = text[first:last].strip()
        if not first and (opener := _OPENER.match(written)) and not opener[0].count("*") % 4:
            written = written[opener.end() :]
            written = re.sub(r"^[a-z](?=[a-z]*\b)", lambda letter: letter[0].upper(), written)
        if not words(written):
            continue
        own = [(place, n) for place, n in marks if first < place <= last or place == first == 0]
        before_stop = bool(own) and own[-1][0] < len(text[:last].rstrip())
        is_title = heading or (not marker and re.fullmatch(r"\*\*[^*.。]+\*\*", text.strip()))
        introduces = is_title or written.rstrip("*").endswith((":", "："))
        if heading and "*" not in written:
            written = f"**{written}**"
        numbers = tuple(n for _, n in own)
        end = len(text[:last].rstrip())
        places = tuple(max(0, len(written) - max(0, end - place)) for place, _ in own)
        kind: Literal["lead-in", "sentence"] = "lead-in" if introduces else "sentence"
        yield Claim(kind, written, numbers, bullet, number, before_stop, places, not marks)
