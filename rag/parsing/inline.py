"""Writes inline content as Markdown, escaping only where needed."""

import re
import string
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import groupby

from rag.pages.plain import reads_as
from rag.parsing.tree import BLOCKS, Element, Node, name_set
from rag.text.scripts import CJK_TYPOGRAPHY

LinkUrl = Callable[[Element, str], str | None]
"""Returns a link's absolute URL, if it has one, given its element and its text. It is also told
of each picture, with its caption."""

# Stands for <br> until the white space around it has been collapsed.
_BREAK = "\0"
_STYLES = {"em": "*", "i": "*", "strong": "**", "b": "**", "s": "~~", "del": "~~", "strike": "~~"}
_STYLE_PRIORITY = ("", "*", "**", "~~")
_CODE = name_set("code kbd samp tt")
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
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
# Escaping only these marks would change how the text around them parses, so all are escaped.
_RISKY_LINE = re.compile(r"^`{3,}+(?=[^`\n]*+$)|\n>", re.MULTILINE)
_GENERIC_CAPTION = re.compile(
    r"\W*(?:(?:image|img|picture|photo|screen ?shot|logo|icon|alt|alt text|untitled|图片)"
    r"(?: not found)?[\W\d_]*|.*\.(?:png|jpe?g|gif|svg|webp|bmp)|[\dx ]*)",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Run:
    """Text with uniform formatting. A hard break is "\\n"."""

    text: str
    style: str = ""
    url: str | None = None
    code: bool = False


def inline_markdown(nodes: Iterable[Node], link_url: LinkUrl, *, line_break: str = "\n") -> str:
    runs = _runs(nodes, link_url, line_break)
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


def _runs(nodes: Iterable[Node], link_url: LinkUrl, line_break: str) -> list[Run]:
    found: list[Run] = []
    _collect(nodes, Run(""), link_url, found)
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
    return _normalise_spaces(runs)


def _collect(nodes: Iterable[Node], formatting: Run, link_url: LinkUrl, runs: list[Run]) -> None:
    for node in nodes:
        if isinstance(node, str):
            if text := node.replace(_BREAK, ""):
                runs.append(Run(text, formatting.style, formatting.url, formatting.code))
        elif node.tag == "br":
            runs.append(Run(_BREAK))
        elif node.tag == "img":
            caption = f" {_caption(node)} "
            link_url(node, " ".join(caption.split()))
            if caption.strip() and not (runs and runs[-1].text == caption):
                _collect([caption], formatting, link_url, runs)
        elif node.tag in _CODE or node.tag == "pre":
            _collect([node.text], replace(formatting, code=True), link_url, runs)
        elif node.tag in _STYLES:
            style = max(formatting.style, _STYLES[node.tag], key=_STYLE_PRIORITY.index)
            _collect(node.children, replace(formatting, style=style), link_url, runs)
        elif node.tag == "a":
            _collect_link(node, formatting, link_url, runs)
        elif node.tag == "sup" and re.fullmatch(r"[-+−]?[0-9]+", node.text):
            # Keep an exponent distinct from its base: 10⁶ is not 106.
            if node.find("a") is None:
                _collect([node.text.translate(_SUPERSCRIPTS)], formatting, link_url, runs)
        elif node.tag in BLOCKS:
            _collect([" ", *node.children, " "], formatting, link_url, runs)
        else:
            _collect(node.children, formatting, link_url, runs)


def _collect_link(link: Element, formatting: Run, link_url: LinkUrl, runs: list[Run]) -> None:
    inner: list[Run] = []
    _collect(link.children, formatting, link_url, inner)
    url = link_url(link, " ".join("".join(run.text for run in inner).replace(_BREAK, " ").split()))
    one_style = len({run.style for run in inner}) == 1
    for run in inner:
        style = run.style if one_style or run.style == "~~" else formatting.style
        runs.append(run if run.text == _BREAK else Run(run.text, style, url, run.code))


def _caption(image: Element) -> str:
    name = image.get("src")[-300:].rpartition("/")[2].rpartition(".")[0]
    captions = dict.fromkeys(image.get(key).strip("[] ") for key in ("alt", "title"))
    return " ".join(
        text for text in captions if text != name and not _GENERIC_CAPTION.fullmatch(text)
    )


def _normalise_spaces(runs: list[Run]) -> list[Run]:
    """Leave one space or break between words, and move it outside emphasis and link markers."""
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
        if not style or (_can_delimit(before, text[0]) and _can_delimit(after, text[-1])):
            _append(parts, f"{style}{text}{style}")
        elif style == "~~":
            # Emphasis can be dropped where Markdown cannot express it. Strikethrough cannot,
            # because it marks text as no longer true.
            opening = "~~" if before.isspace() else " ~~"
            parts.append(f"{opening}{text}~~{'' if after.isspace() else ' '}")
        else:
            _append(parts, text)
    return "".join(parts)


def _can_delimit(outside: str, inside: str) -> bool:
    if outside in "*~\\`" or inside in "*~\\":
        return False
    return outside.isspace() or inside.isalnum() or outside in string.punctuation + "，。：；、（）"


def _append(parts: list[str], text: str) -> None:
    """Append text, making sure that it forms no markup with the preceding character."""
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
