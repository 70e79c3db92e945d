"""Builds a page, with its title, sections and links, from an element tree."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from urllib.parse import unquote

from rag.pages.page import Block, BlockLink, Link, Page, PageInfo, Picture, Section
from rag.parsing.blocks import BlockWriter, Fold, Heading, Piece, is_hidden
from rag.parsing.hyperlinks import LinkResolver, web_url, with_anchor
from rag.parsing.pictures import SMALLEST_SIDE
from rag.parsing.tree import Element

AnchorNamer = Callable[[str, str], str]
"""Returns a heading's anchor, given its text and its explicit id (which may be empty)."""

_MAX_HEADING_LENGTH = 300
_EMBEDS = {"iframe": "embedded page", "video": "video", "audio": "audio"}


def explicit_anchor(heading: str, explicit: str) -> str:
    return explicit


def assemble(
    root: Element,
    info: PageInfo,
    resolve_link: LinkResolver,
    name_anchor: AnchorNamer = explicit_anchor,
    *,
    omitted: Iterable[str] = (),
) -> Page:
    """Make a page. With no title in `info`, it is the opening H1 or else the file's name.

    A link's `data-page` attribute, if set, names its target page.
    """
    links: dict[str, Link] = {}
    pieces: list[Piece | Picture] = []
    met: list[BlockLink] = []  # since the last block was written

    def link_url(link: Element, text: str) -> str | None:
        if link.tag == "img":
            pieces.extend(_picture(link, text, resolve_link))
            return None
        href = link.get("href").strip()
        url, target = resolve_link(href) if href else (None, None)
        if target := link.get("data-page") or target:
            links.setdefault(target, Link(target=target, text=text))
        if text and (target or href.startswith("#")):
            anchor = unquote(href.partition("#")[2]) or link.get("data-anchor")
            met.append(BlockLink(block=0, text=text, target=target or "", anchor=anchor, url=url))
        return url

    embeds = (_EMBEDS[part.tag] for part in root.descendants() if part.tag in _EMBEDS)
    omitted = tuple(sorted({*omitted, *embeds}))
    root.prune(is_hidden)
    links_in: dict[int, list[BlockLink]] = {}  # by the block's identity
    for piece in BlockWriter(link_url).pieces([root]):
        pieces.append(piece)
        if met and isinstance(piece, Block):
            links_in[id(piece)] = met.copy()
            met.clear()
    title = " ".join(info.title.split())[:_MAX_HEADING_LENGTH]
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
    sections = tuple(_sections(pieces, opening, info.url, name_anchor, links_in))
    return Page(info=info, sections=sections, omitted=omitted)


def title_from_path(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    if folder and stem.lower() in ("index", "_index", "readme"):
        stem = posixpath.basename(folder)
    if " " not in stem:
        stem = re.sub(r"_|(?<!\d)-|-(?!\d)", " ", stem).strip() or stem
    return stem[:1].upper() + stem[1:] if stem.islower() else stem


def _picture(image: Element, caption: str, resolve_link: LinkResolver) -> Iterator[Picture]:
    src = (image.get("data-src") or image.get("src")).strip()
    sides = (image.get(side).removesuffix("px")[:6] for side in ("width", "height"))
    if src and not any(side.isdecimal() and int(side) < SMALLEST_SIDE for side in sides):
        url = None if src.startswith(("data:", "attachment:")) else resolve_link(src).url
        yield Picture(block=0, caption=caption[:_MAX_HEADING_LENGTH], url=url, src=src)


def _title_heading(pieces: list[Piece | Picture], title: str) -> Heading | None:
    """The heading that is the page's title. It is left out of the sections' heading paths."""
    headings = [piece for piece in pieces if isinstance(piece, Heading) and piece.text]
    if not headings or len(headings[0].text) > _MAX_HEADING_LENGTH:
        return None
    first = headings[0]
    if title:
        return first if first.text.casefold() == title.casefold() else None
    return first if first.level == 1 else None


def _sections(
    pieces: list[Piece | Picture],
    title: Heading | None,
    url: str | None,
    name_anchor: AnchorNamer,
    links_in: dict[int, list[BlockLink]],
) -> Iterator[Section]:
    path_headings: list[Heading] = []
    saved_paths: list[list[Heading]] = []
    blocks: list[Block] = []
    pictures: list[Picture] = []
    is_new, page_anchor = False, ""
    for piece in (*pieces, None):
        if isinstance(piece, Block):
            blocks.append(piece)
            continue
        if isinstance(piece, Picture):
            pictures.append(piece.model_copy(update={"block": len(blocks)}))
            continue
        ends_section = piece is None or (
            isinstance(piece, Heading) and piece.text and piece is not title
        )
        if blocks or is_new or (pictures and ends_section):
            anchor = next(
                (above.anchor for above in reversed(path_headings) if above.anchor), page_anchor
            )
            yield Section(
                headings=tuple(heading.text for heading in path_headings),
                url=with_anchor(url, anchor),
                blocks=tuple(blocks),
                anchor=anchor,
                links=tuple(
                    link.model_copy(update={"block": number})
                    for number, block in enumerate(blocks)
                    for link in links_in.get(id(block), ())
                ),
                pictures=tuple(pictures),
            )
            pictures = []
        blocks, is_new = [], False
        if isinstance(piece, Fold):
            if piece.label is None:
                path_headings = saved_paths.pop()
                continue
            saved_paths.append(path_headings)
            heading = Heading(0, piece.label, "")
        elif piece is None:
            return
        else:
            heading = Heading(piece.level, piece.text, name_anchor(piece.text, piece.anchor))
            if piece.anchor and not piece.text:
                # An anchor without text, such as a PDF page: same headings, new link.
                path_headings = [
                    *path_headings[:-1],
                    *(replace(last, anchor=piece.anchor) for last in path_headings[-1:]),
                ]
                page_anchor = piece.anchor
        if piece is title or not heading.text:
            continue
        if len(heading.text) > _MAX_HEADING_LENGTH:
            # A paragraph that became a heading by accident, as with "---" typed right under it.
            blocks.extend(_paragraphs(heading.text))
            continue
        if heading.level:
            fold = max(
                (n + 1 for n, above in enumerate(path_headings) if not above.level), default=0
            )
            path_headings = path_headings[:fold] + [
                above for above in path_headings[fold:] if above.level < heading.level
            ]
        path_headings, is_new = [*path_headings, heading], True


def _paragraphs(text: str) -> list[Block]:
    pieces = BlockWriter(lambda link, text: None).pieces([text])
    return [piece for piece in pieces if isinstance(piece, Block)]
