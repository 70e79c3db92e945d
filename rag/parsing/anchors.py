"""Heading anchors, as each site generator makes them."""

import re
import unicodedata
from collections import Counter
from typing import Literal

AnchorStyle = Literal["github", "gitlab", "mkdocs", "vitepress", "obsidian", "gitbook", "none"]


class Anchors:
    """Makes the anchors of one page's headings, in order, and numbers duplicates."""

    def __init__(self, style: AnchorStyle) -> None:
        self._style = style
        self._used: set[str] = set()
        self._repeats: Counter[str] = Counter()

    def name(self, heading: str, explicit: str = "") -> str:
        if explicit or self._style in ("obsidian", "none"):
            self._used.add(explicit)
            return explicit or slug(heading, self._style)
        anchor = base = slug(heading, self._style)
        while anchor in self._used or (not anchor and self._style == "mkdocs"):
            self._repeats[base] += 1
            anchor = f"{base}{'_' if self._style == 'mkdocs' else '-'}{self._repeats[base]}"
        self._used.add(anchor)
        return anchor


def slug(heading: str, style: AnchorStyle) -> str:
    match style:
        case "github":
            return "".join(filter(_github_keeps, heading.lower())).replace(" ", "-")
        case "gitlab":
            return re.sub("-+", "-", slug(heading, "github"))
        case "mkdocs":
            text = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
            return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", text).strip().lower())
        case "vitepress":
            text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", heading))
            text = re.sub(r"""[\s~`!@#$%^&*()\-_+=\[\]{}|\\;:"'“”‘’<>,.?/]+""", "-", text)
            return re.sub(r"^(?=[0-9])", "_", text.strip("-")).lower()
        case "obsidian":
            return heading.replace(" ", "+")
        case "gitbook":
            text = unicodedata.normalize("NFKD", heading.replace("&", " and "))
            text = re.sub("[\u0300-\u036f'’]", "", text).lower()
            return re.sub(r"^(?=[0-9])", "id-", re.sub(r"[^\w.]+", "-", text).strip("-."))
        case "none":
            return ""


def _github_keeps(character: str) -> bool:
    category = unicodedata.category(character)
    return character in " -" or category[0] in "LM" or category in ("Nd", "Nl", "Pc")
