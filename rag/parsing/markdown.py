"""Markdown and MDX, with the HTML and the template tags that wikis mix into them."""

import posixpath
import re
import textwrap
from collections import deque
from collections.abc import Mapping, Sequence
from html import escape
from itertools import accumulate
from typing import Any
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from rag.pages.page import Page, PageInfo, Picture
from rag.parsing import front_matter, gitbook
from rag.parsing.anchors import Anchors, slug
from rag.parsing.assembly import assemble
from rag.parsing.callouts import warning_title
from rag.parsing.dialects import Rewriter, needs_rewriting
from rag.parsing.hyperlinks import file_link_resolver
from rag.parsing.icons import draw_icons, with_icons
from rag.parsing.inline import inline_text
from rag.parsing.markdown_rules import TAG_NAME, markdown_parser, markup_predicate, split_tags
from rag.parsing.pictures import PICTURE_SUFFIXES
from rag.parsing.readers import read_html
from rag.parsing.sites import Site
from rag.parsing.tree import HEADINGS, MAX_DEPTH, VOID, Element, name_set
from rag.text.scripts import CJK_TYPOGRAPHY

# An indented block is code directly inside these, and ordinary content inside any other tag.
_MARKDOWN_CONTAINERS = name_set("blockquote details li ol ul")
# Marks each end of a paragraph. A real <p> would close HTML that spans several paragraphs.
_PARAGRAPH_BREAK = "paragraph-break"
# The comments keep it a text node of its own, which inline.py drops between Chinese characters.
_SOFT_BREAK = "<!---->\n<!---->"
_EXPLICIT_ANCHOR = re.compile(r"\{:? ?#([^\s{}]++)[^{}]{0,200}+\}\s*+$")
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
    front_matter.skip_if_unpublished(fields)
    if site.is_gitbook:
        gitbook.skip_if_hidden(fields)
    info = PageInfo(
        path=path,
        title=with_icons(front_matter.text_field(fields, "title")),
        url=url or site.page_url(path, fields),
        status=front_matter.status(fields),
        modified_at=front_matter.modified_at(fields) or modified_at,
        aliases=front_matter.aliases(fields),
        owners=front_matter.owners(fields),
    )
    reader = MarkdownReader(body, site, fields, is_mdx=path.lower().endswith(".mdx"))
    root = reader.read()
    if site.is_gitbook:
        gitbook.finish(root, fields)
    resolve_link = file_link_resolver(path, info.url, site)
    headings = [each for each in root.descendants() if each.tag in HEADINGS]
    written = [inline_text(each.children) for each in headings]
    draw_icons(root)
    # Only MkDocs leaves an icon's code out of a heading's anchor.
    drawn = [] if site.anchor_style == "mkdocs" else [inline_text(h.children) for h in headings]
    as_written, anchors = dict(zip(drawn, written, strict=False)), Anchors(site.anchor_style)

    def name_anchor(heading: str, explicit: str) -> str:
        return anchors.name(as_written.get(heading, heading), explicit)

    page = assemble(root, info, resolve_link, name_anchor, omitted=reader.omitted)
    return page if site.serves_files else _without_file_addresses(page)


def _without_file_addresses(page: Page) -> Page:
    def unlinked(picture: Picture) -> Picture:
        return picture if "//" in picture.src else picture.model_copy(update={"url": None})

    sections = tuple(
        section.model_copy(update={"pictures": tuple(map(unlinked, section.pictures))})
        for section in page.sections
    )
    return page.model_copy(update={"sections": sections})


class MarkdownReader:
    """Renders Markdown as HTML, as the wiki's site would, and parses that."""

    def __init__(self, text: str, site: Site, fields: dict[str, Any], *, is_mdx: bool) -> None:
        self._text = text
        self._site = site
        self._fields = fields
        self._is_mdx = is_mdx
        # Rewriting a ":::" container or a tab adds <summary> tags, which must count as markup.
        self._is_markup = markup_predicate(text + "</summary>" * (":::" in text or site.is_gitbook))
        self.omitted: set[str] = set()
        self._environment: dict[str, Any] = {"is_markup": self._is_markup}
        self._output: list[str] = []
        self._open_tags: deque[str] = deque(maxlen=MAX_DEPTH)

    def read(self) -> Element:
        self._read(self._text, markdown_parser(indented_code=not self._is_mdx))
        root = read_html("".join(self._output))
        for element in root.descendants():
            _convert_custom_element(element)
        return root

    def _read(self, text: str, parser: MarkdownIt) -> None:
        if needs_rewriting(text):
            text = Rewriter(
                text,
                self._code_blocks(text, parser),
                self._fields,
                is_mdx=self._is_mdx,
                site=self._site,
                omitted=self.omitted,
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
        write = self._output.append
        for index, token in enumerate(tokens):
            if token.type == "inline":
                self._inline_block(token, tokens[index - 1])
            elif token.type == "html_block" or (token.type == "code_block" and self._in_html()):
                self._html_block(token.content)
            elif token.type in ("fence", "code_block"):
                language = re.split(r"[^\w+#-]", token.info.strip(" {."))[0]
                write(_element("pre", token.content, {"class": f"language-{language}"}))
            elif token.type == "summary":
                write(_element("summary", token.content))
            elif token.tag in ("p", "hr"):
                write(_element(_PARAGRAPH_BREAK))
            else:
                if token.type == "heading_open":
                    _move_explicit_anchor(token, tokens[index + 1])
                self._markdown_tag(token)

    def _inline_block(self, token: Token, parent: Token) -> None:
        if parent.type != "admonition_title_open":
            self._inline(token.children or [])
        elif token.content.lower() != parent.markup.split()[-1] or warning_title(token.content):
            self._output.append("<b>")
            self._inline(token.children or [])
            self._output.append("</b>")

    def _in_html(self) -> bool:
        """Whether an indented block here is the content of an HTML tag instead of code."""
        return bool(self._open_tags) and self._open_tags[-1] not in _MARKDOWN_CONTAINERS

    def _html_block(self, html: str) -> None:
        if _RAW_HTML.search(html):
            for token in split_tags(html):
                if token.type == "html_inline":
                    self._html_tag(token.content)
                else:
                    self._output.append(token.content.replace("<", "&lt;"))
        else:
            parser = markdown_parser(indented_code=False, html_blocks=False)
            # The ">" of a tag, alone on its line, would start a block quote.
            html = re.sub(r"""(?<=["'}])\n\s*+(?=/?>)""", "", html)
            self._read(textwrap.dedent(html), parser)

    def _html_tag(self, html: str) -> None:
        """Write a tag or comment found in the page. A placeholder such as <host> is text."""
        if not self._is_markup(html):
            self._output.append(escape(html))
            return
        html = _LINK_COMPONENT.sub(r"\1a", html)
        self._output.append(html)
        match = TAG_NAME.match(html)
        if match and not html.endswith("/>") and match[1].lower() not in VOID:
            self._track(match[1].lower(), opens=not html.startswith("</"))

    def _markdown_tag(self, token: Token) -> None:
        opens = token.nesting > 0
        self._output.append(_start_tag(token.tag, token.attrs) if opens else f"</{token.tag}>")
        is_admonition = token.type in ("admonition_open", "admonition_close")
        self._track("blockquote" if is_admonition else token.tag, opens=opens)

    def _track(self, tag: str, *, opens: bool) -> None:
        if opens:
            self._open_tags.append(tag)
        elif tag in self._open_tags:
            while self._open_tags.pop() != tag:
                pass

    def _inline(self, tokens: Sequence[Token]) -> None:
        write = self._output.append
        line = 0
        for index, token in enumerate(tokens):
            if token.type == "text":
                write(_text(token.content))
            elif token.type == "softbreak":
                keep = _is_deliberate_break(tokens[line:index], tokens[index + 1 : index + 5])
                write("<br>" if keep else _SOFT_BREAK)
                line = index + 1
            elif token.type == "hardbreak":
                write("<br>")
                line = index + 1
            elif token.type == "code_inline":
                write(_element("code", token.content))
            elif token.type == "html_inline":
                self._html_tag(token.content)
            elif token.type == "image":
                alt = "".join(child.content for child in token.children or ())
                write(_start_tag("img", token.attrs | {"alt": re.sub(r"\|[\dx]+$", "", alt)}))
            elif token.type == "wiki_link":
                write(self._wiki_link(token.content))
            else:
                self._markdown_tag(token)

    def _wiki_link(self, content: str) -> str:
        target, _, label = (part.strip() for part in content.replace("\\|", "|").partition("|"))
        if label and self._site.is_git_wiki:
            target, label = label, target
        if _MEDIA.search(target):
            src = target if target.lower().endswith(PICTURE_SUFFIXES) else ""
            return _start_tag("img", {"alt": label.removeprefix("alt="), "data-src": src})
        page, _, heading = target.partition("#")
        heading = "" if heading.startswith("^") else heading
        label = label or " > ".join(filter(None, (posixpath.basename(page), heading)))
        attributes = {"data-page": page, "data-anchor": heading}
        # On other sites the name alone does not say which folder the page is in.
        if self._site.is_git_wiki or "://" in page or not page:
            address = page if "://" in page or not page else f"/{quote(page, errors='replace')}"
            anchor = slug(heading, self._site.anchor_style)
            attributes["href"] = f"{address}#{anchor}" if anchor else address
        if "://" in page:
            del attributes["data-page"]
        return _element("a", label, attributes)


def _start_tag(tag: str, attributes: Mapping[str, object]) -> str:
    pairs = "".join(f' {name}="{escape(str(value))}"' for name, value in attributes.items())
    return f"<{tag}{pairs}>"


def _element(tag: str, text: str = "", attributes: Mapping[str, object] | None = None) -> str:
    return f"{_start_tag(tag, attributes or {})}{escape(text)}</{tag}>"


def _text(text: str) -> str:
    if "**" not in text:
        return escape(text)
    parts = enumerate(_CJK_BOLD.split(text))
    return "".join(_element("b", part) if index % 2 else escape(part) for index, part in parts)


def _move_explicit_anchor(heading: Token, content: Token) -> None:
    """Turn a trailing {#id} into the heading's id."""
    last = content.children[-1] if content.children else None
    if last and last.type == "text" and (explicit := _EXPLICIT_ANCHOR.search(last.content)):
        last.content = last.content[: explicit.start()]
        heading.attrs["id"] = explicit[1]


def _is_deliberate_break(line: Sequence[Token], following: Sequence[Token]) -> bool:
    """Whether a line break is deliberate, as in "Owner: Ops" lines, and not just wrapping."""
    text = "".join(token.content for token in line)
    if _LABEL.match(text) and _LABEL.match("".join(token.content for token in following)):
        return True
    return len(line) == 1 and 5 < len(text) < 40 and text.isascii() and text.isupper()


def _convert_custom_element(element: Element) -> None:
    """Map MDX and Vue components to HTML, keeping the text in their attributes."""
    if element.tag == _PARAGRAPH_BREAK:
        element.tag = "p"
    elif element.tag in ("tabitem", "tab", "accordion", "codegroupitem"):
        label = element.get("label") or element.get("title") or element.get("value")
        element.tag = "details"
        element.children.insert(0, Element("summary", children=[label]))
    elif element.tag == "badge" and element.get("text"):
        element.children.insert(0, f" {element.get('text')} ")
    elif element.tag in ("admonition", "callout", "card", "step") and element.get("title"):
        element.children.insert(0, Element("dt", children=[element.get("title")]))
    elif element.tag == "a" and element.get("to"):
        element.attributes["href"] = element.get("to")
