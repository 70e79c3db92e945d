"""Finding the wiki page that a message links to."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from agent.message import Linked
from rag.library import View

# As Markdown, as "label (address)", in angle brackets, or bare.
LINK = re.compile(
    r"\[[^\[\]\n]*\]\(<?(https?://[^\s<>]+?)>?\)(?!\S*\))"
    r"|[(<]?(https?://[!-;=?-~]*[\w/=#-])[)>]?"
)
_SUFFIX = re.compile(r"(?:/(?:index|readme))?(?:\.(?:html?|mdx?))?/*$", re.I)


def links_in(text: str) -> list[str]:
    return [match[1] or match[2] for match in LINK.finditer(text)]


def linked_page(url: str, view: View) -> Linked | None:
    """Blocking. None alike for a page that the audience may not see and for any other site."""
    if not (wanted := _address(url)):
        return None
    found = []
    for source, info in view.pages():
        own = _address(info.url or "")
        # A shared link often has more in its query, such as where it was copied from.
        if own and own[0] == wanted[0] and own[1] <= wanted[1]:
            found.append((len(own[1]), source, info.path))
    if not found:
        return None
    _, source, path = max(found)
    fragment = unquote(url.partition("#")[2])
    urls = (chunk.url for chunk in view.chunks(source, path) if chunk.url and fragment)
    section = next((each for each in urls if unquote(each.partition("#")[2]) == fragment), None)
    return Linked(source, path, section)


def _address(url: str) -> tuple[str, set[tuple[str, str]]] | None:
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    place = parts.netloc.lower().removeprefix("www.") + _SUFFIX.sub("", unquote(parts.path))
    # A site with routes in the fragment has its page there.
    route = parts.fragment.partition("?")[0] if parts.fragment.startswith("/") else ""
    return (place + _SUFFIX.sub("", route), set(parse_qsl(parts.query))) if parts.netloc else None
