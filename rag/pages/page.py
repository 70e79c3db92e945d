"""A wiki page, whatever it was written in. These models are stored as JSON in the index."""

from typing import Literal

from pydantic import BaseModel

Status = Literal["deprecated", "archived", "outdated"]


class Block(BaseModel, frozen=True):
    """One top-level piece of a page as clean Markdown, fit to be quoted as it stands.

    It holds no HTML, template tags or images, and only absolute http(s) and mailto links.
    A paragraph is one line unless it has hard breaks. A table is a pipe table with a header
    row. Code is fenced. A list has one line for each item, with nested items indented.
    """

    kind: Literal["paragraph", "list", "table", "code"]
    markdown: str


class BlockLink(BaseModel, frozen=True):
    """Where a link to a page of the same source stands, and where on that page it leads."""

    block: int
    text: str
    target: str  # as in `Link`; empty for the page itself
    anchor: str
    url: str | None  # None if the source has no address, so that the block holds only `text`


class Picture(BaseModel, frozen=True):
    block: int  # how many blocks of its section stand before it
    caption: str
    url: str | None  # where a browser finds it, if it has an address
    id: str = ""  # of the stored copy, if there is one
    src: str = ""  # as the page names it, until it is indexed


class Section(BaseModel, frozen=True):
    headings: tuple[str, ...]  # plain text, outermost first, without the page's title
    url: str | None  # opens this section on the wiki's own site
    blocks: tuple[Block, ...]
    anchor: str = ""
    links: tuple[BlockLink, ...] = ()
    pictures: tuple[Picture, ...] = ()


class Link(BaseModel, frozen=True):
    """A link to another page of the same source, which may be broken."""

    target: str  # a path from the source's root, or a title; see rag.pages.links
    text: str


class PageInfo(BaseModel, frozen=True):
    path: str  # relative to its source, with forward slashes
    title: str
    url: str | None = None
    modified_at: float | None = None  # seconds since the epoch, where the source knows
    status: Status | None = None  # what the page says of itself
    aliases: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    owners: tuple[str, ...] = ()  # as its front matter names them


class Page(BaseModel, frozen=True):
    info: PageInfo
    sections: tuple[Section, ...]
    omitted: tuple[str, ...] = ()  # kinds of content that its text lacks, such as "jira macro"

    @property
    def markdown(self) -> str:
        parts = []
        for section in self.sections:
            if section.headings:
                parts.append(f"{'#' * min(len(section.headings) + 1, 6)} {section.headings[-1]}")
            parts.extend(block.markdown for block in section.blocks)
        return "\n\n".join(parts)
