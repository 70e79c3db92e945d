"""Markdown and MDX, with the HTML and the template tags that wikis mix into them."""

import posixpath
import re
import textwrap
from collections.abc import Sequence
from itertools import accumulate
from typing import Any
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from rag.pages.page import Page, PageInfo
from rag.parsing import front_matter
from rag.parsing.anchors import Anchors, slug
from rag.parsing.assembly import assemble
from rag.parsing.dialects import Rewriter, needs_rewriting
from rag.parsing.hyperlinks import follow_from_file
from rag.parsing.markdown_rules import markdown_parser, markup_test
from rag.parsing.sites import Site
from rag.parsing.tree import Element, TreeBuilder, names
from rag.text.scripts import CJK_TYPOGRAPHY

_MARKDOWN_CONTAINERS = names("blockquote li ol ul")
_GIVEN_ANCHOR = re.compile(r"\{:? ?#([^\s{}]++)[^{}]{0,200}+\}\s*+$")
_RAW_HTML = re.compile(r"<(?:pre|script|style|svg|textarea)\b", re.IGNORECASE)
_LINK_COMPONENT = re.compile(r"^(</?)(?:Link|RouterLink|router-link)\b")
_MEDIA = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|bmp|avif|mp[34]|mov|webm|wav)$", re.IGNORECASE)
_LABEL = re.compile(r"(?:[A-Z][\w /-]{0,24}: |\w{1,8}：)")
# CommonMark leaves these marks as text when Chinese punctuation stands just inside them.
_CJK_BOLD = re.compile(rf"\*\*(?=[^*]{{0,200}}[{CJK_TYPOGRAPHY}])([^*]{{1,200}}+)\*\*")


def parse_markdown(
    text: str,
    *,
    path: str,
    url: str | None = None,
    site: Site | None = None,
    modified_at: float | None = None,
) -> Page:
    """Parse a page, whose address is `url` or else follows from `site`.

    Raises SkipPageError if its front matter says that it is not published.
    """
    site = site or Site()
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    fields, body = front_matter.split_front_matter(text)
    front_matter.refuse_unpublished(fields)
    info = PageInfo(
        path=path,
        title=front_matter.text_field(fields, "title"),
        url=url or site.page_url(path, fields),
        modified_at=front_matter.modified_at(fields) or modified_at,
        aliases=front_matter.aliases(fields),
    )
    root = MarkdownReader(body, site, fields, is_mdx=path.lower().endswith(".mdx")).read()
    follow = follow_from_file(path, info.url, site)
    return assemble(root, info, follow, Anchors(site.anchor_style).name)


class MarkdownReader:
    """Builds the tree that a browser would, had the site rendered this text."""

    def __init__(self, text: str, site: Site, fields: dict[str, Any], *, is_mdx: bool) -> None:
        self._text = text
        self._site = site
        self._fields = fields
        self._is_mdx = is_mdx
        # Rewriting may add a fold of its own.
        self._is_markup = markup_test(text + "</summary>" * (":::" in text))
        self._environment: dict[str, Any] = {"is_markup": self._is_markup}
        self._tree = TreeBuilder()

    def read(self) -> Element:
        self._read(self._text, markdown_parser(indented_code=not self._is_mdx))
        for element in self._tree.root.descendants():
            _show_component(element)
        return self._tree.root

    def _read(self, text: str, parser: MarkdownIt) -> None:
        if needs_rewriting(text):
            text = Rewriter(
                text,
                self._code_blocks(text, parser),
                self._fields,
                is_mdx=self._is_mdx,
                is_obsidian=self._site.style == "obsidian",
            ).rewrite()
        self._blocks(parser.parse(text, self._environment))

    def _code_blocks(self, text: str, parser: MarkdownIt) -> list[tuple[int, int]]:
        if not any(sign in text for sign in ("```", "~~~", "    ", "\t")):
            return []
        tokens: list[Token] = []
        parser.block.parse(text, parser, {"is_markup": self._is_markup}, tokens)
        starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        return [
            (starts[token.map[0]], min(starts[token.map[1]], len(text)))
            for token in tokens
            if token.map and token.type in ("fence", "code_block")
        ]

    def _blocks(self, tokens: Sequence[Token]) -> None:
        tree = self._tree
        for index, token in enumerate(tokens):
            if token.type == "inline":
                self._inline_block(token, tokens[index - 1])
            elif token.type == "html_block" or (token.type == "code_block" and self._in_html()):
                self._html(token.content)
            elif token.type in ("fence", "code_block"):
                language = re.split(r"[^\w+#-]", token.info.strip(" {."))[0]
                tree.add(Element("pre", {"class": f"language-{language}"}, [token.content]))
            elif token.type == "summary":
                tree.add(Element("summary", children=[token.content]))
            elif token.tag in ("p", "hr"):
                # A paragraph only parts text, since HTML may open in one and close in another.
                tree.add(Element("p"))
            else:
                self._tag(token)

    def _inline_block(self, token: Token, parent: Token) -> None:
        children = token.children or []
        if parent.type == "admonition_title_open":
            if token.content.lower() != parent.markup.split()[-1]:
                self._tree.start("b")
                self._inline(children)
                self._tree.end("b")
            return
        last = children[-1] if children and parent.type == "heading_open" else None
        if last and last.type == "text" and (given := _GIVEN_ANCHOR.search(last.content)):
            last.content = last.content[: given.start()]
            self._tree.open_elements[-1].attributes["id"] = given[1]
        self._inline(children)

    def _in_html(self) -> bool:
        """Whether an indented block is only the indented content of a tag."""
        tag = self._tree.open_elements[-1].tag
        return (
            len(self._tree.open_elements) > 1
            and tag not in _MARKDOWN_CONTAINERS
            and (tag != "details" and "admonition" not in self._tree.open_elements[-1].classes)
        )

    def _html(self, html: str) -> None:
        if _RAW_HTML.search(html):
            self._tree.feed(html, self._is_markup)
        else:
            parser = markdown_parser(indented_code=False, html_blocks=False)
            # The ">" of a tag, alone on its line, would begin a quotation.
            html = re.sub(r"""(?<=["'}])\n\s*+(?=/?>)""", "", html)
            self._read(textwrap.dedent(html), parser)

    def _tag(self, token: Token) -> None:
        if token.nesting > 0:
            self._tree.start(token.tag, {key: str(value) for key, value in token.attrs.items()})
        else:
            self._tree.end(token.tag)

    def _inline(self, tokens: Sequence[Token]) -> None:
        tree = self._tree
        line = 0
        for index, token in enumerate(tokens):
            if token.type == "text":
                self._words(token.content)
            elif token.type == "softbreak":
                keep = _is_own_line(tokens[line:index], tokens[index + 1 : index + 5])
                tree.add(Element("br") if keep else "\n")
                line = index + 1
            elif token.type == "hardbreak":
                tree.add(Element("br"))
                line = index + 1
            elif token.type == "code_inline":
                tree.add(Element("code", children=[token.content]))
            elif token.type == "html_inline":
                if self._is_markup(token.content):
                    tree.feed(_LINK_COMPONENT.sub(r"\1a", token.content))
                else:
                    tree.add(token.content)
            elif token.type == "image":
                alt = "".join(child.content for child in token.children or ())
                attributes = {key: str(value) for key, value in token.attrs.items()}
                tree.add(Element("img", attributes | {"alt": re.sub(r"\|[\dx]+$", "", alt)}))
            elif token.type == "wiki_link":
                tree.add(self._wiki_link(token.content))
            else:
                self._tag(token)

    def _words(self, text: str) -> None:
        if "**" not in text:
            self._tree.add(text)
            return
        for index, part in enumerate(_CJK_BOLD.split(text)):
            self._tree.add(Element("b", children=[part]) if index % 2 else part)

    def _wiki_link(self, content: str) -> Element:
        target, _, label = (part.strip() for part in content.replace("\\|", "|").partition("|"))
        if label and self._site.is_git_wiki:
            target, label = label, target
        if _MEDIA.search(target):
            return Element("img", {"alt": label.removeprefix("alt=")})
        page, _, heading = target.partition("#")
        heading = "" if heading.startswith("^") else heading
        label = label or " > ".join(filter(None, (posixpath.basename(page), heading)))
        attributes = {"data-page": page}
        # Elsewhere a name alone does not tell in which folder the page is.
        if self._site.is_git_wiki or "://" in page or not page:
            address = page if "://" in page or not page else f"/{quote(page, errors='replace')}"
            anchor = slug(heading, self._site.anchor_style)
            attributes["href"] = f"{address}#{anchor}" if anchor else address
        if "://" in page:
            del attributes["data-page"]
        return Element("a", attributes, [label])


def _is_own_line(line: Sequence[Token], following: Sequence[Token]) -> bool:
    """Whether a line ends because its writer meant it to, rather than at the margin."""
    text = "".join(token.content for token in line)
    if _LABEL.match(text) and _LABEL.match("".join(token.content for token in following)):
        return True
    return len(line) == 1 and 5 < len(text) < 40 and text.isascii() and text.isupper()


def _show_component(element: Element) -> None:
    """Keep the words that the components of MDX and Vue carry in their attributes."""
    if element.tag in ("tabitem", "tab", "accordion", "codegroupitem"):
        label = element.get("label") or element.get("title") or element.get("value")
        element.tag = "details"
        element.children.insert(0, Element("summary", children=[label]))
    elif element.tag == "badge" and element.get("text"):
        element.children.insert(0, f" {element.get('text')} ")
    elif element.tag in ("admonition", "callout", "card", "step") and element.get("title"):
        element.children.insert(0, Element("dt", children=[element.get("title")]))
    elif element.tag == "a" and element.get("to"):
        element.attributes["href"] = element.get("to")
