"""From an element tree to a page: its title, its sections and their links."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from rag.pages.page import Block, Link, Page, PageInfo, Section
from rag.parsing.blocks import BlockWriter, Fold, Heading, Piece, is_hidden
from rag.parsing.hyperlinks import Follow, web_url, with_anchor
from rag.parsing.tree import Element

NameAnchor = Callable[[str, str], str]
"""Gives a heading's anchor from its text and the anchor, if any, that the page gives it."""

_LONGEST_HEADING = 300
_EMBEDS = {"iframe": "embedded page", "video": "video", "audio": "audio"}


def given_anchor(heading: str, given: str) -> str:
    return given


def assemble(
    root: Element,
    info: PageInfo,
    follow: Follow,
    name_anchor: NameAnchor = given_anchor,
    *,
    omitted: Iterable[str] = (),
) -> Page:
    """Make a page. With no title in `info`, it is the opening H1 or else the file's name.

    A link may name its page outright, in the attribute `data-page`.
    """
    links: dict[str, Link] = {}

    def locate(link: Element, text: str) -> str | None:
        href = link.get("href").strip()
        url, target = follow(href) if href else (None, None)
        if target := link.get("data-page") or target:
            links.setdefault(target, Link(target=target, text=text))
        return url

    embeds = (_EMBEDS[part.tag] for part in root.descendants() if part.tag in _EMBEDS)
    omitted = tuple(sorted({*omitted, *embeds}))
    root.prune(is_hidden)
    pieces = list(BlockWriter(locate).pieces([root]))
    title = " ".join(info.title.split())[:_LONGEST_HEADING]
    opening = _title_heading(pieces, title)
    title = title or (opening.text if opening else title_from_path(info.path))
    aliases = dict.fromkeys([*info.aliases, opening.text] if opening else info.aliases)
    info = info.model_copy(
        update={
            "title": title,
            "url": info.url and web_url(info.url),
            "aliases": tuple(alias for alias in aliases if alias and alias != title),
            "links": tuple(links.values()),
        }
    )
    sections = tuple(_sections(pieces, opening, info.url, name_anchor))
    return Page(info=info, sections=sections, omitted=omitted)


def title_from_path(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    if folder and stem.lower() in ("index", "_index", "readme"):
        stem = posixpath.basename(folder)
    if " " not in stem:
        stem = re.sub(r"_|(?<!\d)-|-(?!\d)", " ", stem).strip() or stem
    return stem[:1].upper() + stem[1:] if stem.islower() else stem


def _title_heading(pieces: list[Piece], title: str) -> Heading | None:
    """The heading that names the whole page, and so belongs in no section's path."""
    headings = [piece for piece in pieces if isinstance(piece, Heading) and piece.text]
    if not headings or len(headings[0].text) > _LONGEST_HEADING:
        return None
    first = headings[0]
    if title:
        return first if first.text.casefold() == title.casefold() else None
    return first if first.level == 1 else None


def _sections(
    pieces: list[Piece], title: Heading | None, url: str | None, name_anchor: NameAnchor
) -> Iterator[Section]:
    trail: list[Heading] = []
    outside_folds: list[list[Heading]] = []
    blocks: list[Block] = []
    is_new, place = False, ""
    for piece in (*pieces, None):
        if isinstance(piece, Block):
            blocks.append(piece)
            continue
        if blocks or is_new:
            anchor = next((above.anchor for above in reversed(trail) if above.anchor), place)
            yield Section(
                headings=tuple(heading.text for heading in trail),
                url=with_anchor(url, anchor),
                blocks=tuple(blocks),
            )
        blocks, is_new = [], False
        if isinstance(piece, Fold):
            if piece.label is None:
                trail = outside_folds.pop()
                continue
            outside_folds.append(trail)
            heading = Heading(0, piece.label, "")
        elif piece is None:
            return
        else:
            heading = Heading(piece.level, piece.text, name_anchor(piece.text, piece.anchor))
            if piece.anchor and not piece.text:
                # A mere place, such as a page of a PDF: the section goes on under a new link.
                trail = [*trail[:-1], *(replace(last, anchor=piece.anchor) for last in trail[-1:])]
                place = piece.anchor
        if piece is title or not heading.text:
            continue
        if len(heading.text) > _LONGEST_HEADING:
            # A paragraph that is only dressed as a heading, as by a rule typed right under it.
            blocks.extend(_paragraphs(heading.text))
            continue
        if heading.level:
            fold = max((n + 1 for n, above in enumerate(trail) if not above.level), default=0)
            trail = trail[:fold] + [above for above in trail[fold:] if above.level < heading.level]
        trail, is_new = [*trail, heading], True


def _paragraphs(text: str) -> list[Block]:
    pieces = BlockWriter(lambda link, text: None).pieces([text])
    return [piece for piece in pieces if isinstance(piece, Block)]
