"""Running text as clean Markdown, with no more escapes than it needs."""

import re
import string
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import groupby

from rag.pages.plain import reads_as
from rag.parsing.tree import BLOCKS, Element, Node, names
from rag.text.scripts import CJK_TYPOGRAPHY

Locate = Callable[[Element, str], str | None]
"""Gives the absolute URL, if there is one, of a link with this text."""

# Stands for <br> until the white space around it has been collapsed.
_BREAK = "\0"
_STYLES = {"em": "*", "i": "*", "strong": "**", "b": "**", "s": "~~", "del": "~~", "strike": "~~"}
_STRENGTH = ("", "*", "**", "~~")
_CODE = names("code kbd samp tt")
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_INVISIBLE = re.compile("[\x01-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_WRAPPED_CJK = re.compile(
    rf"(?<=[{CJK_TYPOGRAPHY}])[ \t]*+\n\s*+(?=[{CJK_TYPOGRAPHY}“”‘’…—])"
    rf"|(?<=[“”‘’…—])\n\s*+(?=[{CJK_TYPOGRAPHY}])"
)
_SPACES = re.compile(r"\s{2,}|[^\S ]")
_SPECIAL = re.compile(
    r"[`*\[\]]|\\(?![^\W_])|(?<![^\W_])_|_(?![^\W_])|~(?=~|$)|(?<![^~])~|<(?![ \d])|&(?=#?\w+;)"
)
_STARTS_A_BLOCK = re.compile(
    r"^(?:\d{1,9}(?=[.)](?: |$))"
    r"|(?=#{1,6}(?: |$)|>|[-+*](?: |$)|[-|: ]++$|=++$|([*_])(?: ?\1){2,}+$"
    r"|~~~|\[(?:[^\]\\\n]|\\.)++\]:|<[A-Za-z/!?]))",
    re.MULTILINE,
)
# Escaping only these would change how the text around them is read.
_RISKY_LINE = re.compile(r"^`{3,}+(?=[^`\n]*+$)|\n>", re.MULTILINE)
_NO_CAPTION = re.compile(
    r"\W*(?:(?:image|img|picture|photo|screen ?shot|logo|icon|alt|alt text|untitled|图片)"
    r"(?: not found)?[\W\d_]*|.*\.(?:png|jpe?g|gif|svg|webp|bmp)|[\dx ]*)",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Run:
    """Text of one look. A hard break is "\\n"."""

    text: str
    style: str = ""
    url: str | None = None
    code: bool = False


def inline_markdown(nodes: Iterable[Node], locate: Locate, *, line_break: str = "\n") -> str:
    runs = _runs(nodes, locate, line_break)
    markdown = _write(runs, escape=False)
    if not any(not run.code and _SPECIAL.search(run.text) for run in runs):
        return markdown
    if reads_as(markdown, "".join(run.text for run in runs)) and not _RISKY_LINE.search(markdown):
        return markdown
    return _write(runs, escape=True)


def inline_text(nodes: Iterable[Node]) -> str:
    return "".join(run.text for run in _runs(nodes, lambda link, text: None, " "))


def as_paragraph(markdown: str) -> str:
    """Keep each line from being read as a heading, list or the like, and mark hard breaks."""
    return _STARTS_A_BLOCK.sub(r"\g<0>\\", markdown).replace("\n", "  \n")


def fence_for(code: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(ticks) + 1 for ticks in re.findall("`+", code))])


def _runs(nodes: Iterable[Node], locate: Locate, line_break: str) -> list[Run]:
    found: list[Run] = []
    _collect(nodes, Run(""), locate, found)
    for before, run, after in zip(found, found[1:], found[2:], strict=False):
        if run.text == "\n" and _WRAPPED_CJK.search(f"{before.text[-1:]}\n{after.text[:1]}"):
            run.text = ""
    runs = []
    for (style, url, code), group in groupby(found, lambda run: (run.style, run.url, run.code)):
        text = _INVISIBLE.sub("", "".join(run.text for run in group))
        if "\n" in text:
            text = _WRAPPED_CJK.sub("", text)
        text = _SPACES.sub(" ", text).replace(_BREAK, line_break)
        runs.append(Run(text, style, url, code))
    return _tidy_spaces(runs)


def _collect(nodes: Iterable[Node], look: Run, locate: Locate, runs: list[Run]) -> None:
    for node in nodes:
        if isinstance(node, str):
            if text := node.replace(_BREAK, ""):
                runs.append(Run(text, look.style, look.url, look.code))
        elif node.tag == "br":
            runs.append(Run(_BREAK))
        elif node.tag == "img":
            caption = f" {_caption(node)} "
            if caption.strip() and not (runs and runs[-1].text == caption):
                _collect([caption], look, locate, runs)
        elif node.tag in _CODE or node.tag == "pre":
            _collect([node.text], replace(look, code=True), locate, runs)
        elif node.tag in _STYLES:
            style = max(look.style, _STYLES[node.tag], key=_STRENGTH.index)
            _collect(node.children, replace(look, style=style), locate, runs)
        elif node.tag == "a":
            _collect_link(node, look, locate, runs)
        elif node.tag == "sup" and re.fullmatch(r"[-+−]?[0-9]+", node.text):
            # A power must not run into its base: 10⁶ is not 106.
            if node.find("a") is None:
                _collect([node.text.translate(_RAISED)], look, locate, runs)
        elif node.tag in BLOCKS:
            _collect([" ", *node.children, " "], look, locate, runs)
        else:
            _collect(node.children, look, locate, runs)


def _collect_link(link: Element, look: Run, locate: Locate, runs: list[Run]) -> None:
    inner: list[Run] = []
    _collect(link.children, look, locate, inner)
    url = locate(link, " ".join("".join(run.text for run in inner).replace(_BREAK, " ").split()))
    one_style = len({run.style for run in inner}) == 1
    for run in inner:
        style = run.style if one_style or run.style == "~~" else look.style
        runs.append(run if run.text == _BREAK else Run(run.text, style, url, run.code))


def _caption(image: Element) -> str:
    name = image.get("src").rpartition("/")[2].rpartition(".")[0]
    captions = dict.fromkeys(image.get(key).strip("[] ") for key in ("alt", "title"))
    return " ".join(text for text in captions if text != name and not _NO_CAPTION.fullmatch(text))


def _tidy_spaces(runs: list[Run]) -> list[Run]:
    """Leave one space or break between words, outside any marks that begin or end there."""
    tidy: list[Run] = []
    gap = ""
    for run in runs:
        words = run.text.strip()
        gap += run.text[: len(run.text) - len(run.text.lstrip())]
        if not words:
            continue
        if gap and tidy:
            last = tidy[-1]
            style = run.style if run.style == last.style else ""
            url = run.url if run.url == last.url else None
            tidy.append(Run("\n") if "\n" in gap else Run(" ", style, url))
        gap = run.text[len(run.text.rstrip()) :]
        if "\n" in words or "  " in words:
            words = "\n".join(" ".join(line.split()) for line in words.split("\n") if line.strip())
        tidy.append(Run(words, run.style, run.url, run.code))
    return tidy


def _write(runs: list[Run], *, escape: bool) -> str:
    spans = [
        (style, _write_links(group, escape=escape))
        for style, group in groupby(runs, lambda run: run.style)
    ]
    parts: list[str] = []
    for index, (style, text) in enumerate(spans):
        before = parts[-1][-1] if parts else " "
        after = spans[index + 1][1][0] if index + 1 < len(spans) else " "
        if not style or (_may_mark(before, text[0]) and _may_mark(after, text[-1])):
            _append(parts, f"{style}{text}{style}")
        elif style == "~~":
            # Emphasis may be dropped where Markdown cannot say it, but struck text is untrue.
            opening = "~~" if before.isspace() else " ~~"
            parts.append(f"{opening}{text}~~{'' if after.isspace() else ' '}")
        else:
            _append(parts, text)
    return "".join(parts)


def _may_mark(outside: str, inside: str) -> bool:
    if outside in "*~\\`" or inside in "*~\\":
        return False
    return outside.isspace() or inside.isalnum() or outside in string.punctuation + "，。：；、（）"


def _append(parts: list[str], text: str) -> None:
    """Add text such that it makes no new markup with what stands before it."""
    if parts and parts[-1][-1] == "!" and text[0] == "[":
        parts[-1] = parts[-1][:-1] + "\\!"
    elif parts and parts[-1][-1] == "`" == text[0] and not parts[-1].endswith("\\`"):
        parts.append(" ")
    parts.append(text)


def _write_links(runs: Iterable[Run], *, escape: bool) -> str:
    parts: list[str] = []
    for url, group in groupby(runs, lambda run: run.url):
        label: list[str] = []
        for code, pieces in groupby(group, lambda run: run.code):
            text = "".join(run.text for run in pieces)
            if code:
                ticks, pad = fence_for(text, 1), " " if "`" in text else ""
                label.append(f"{ticks}{pad}{text}{pad}{ticks}")
            else:
                label.append(_SPECIAL.sub(r"\\\g<0>", text) if escape else text)
        _append(parts, f"[{''.join(label)}]({url})" if url else "".join(label))
    return "".join(parts)
