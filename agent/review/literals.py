"""Checks that a claim's links, addresses, mentions and commands are in a passage exactly."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from agent.evidence.passage import Passage
from agent.review.claims import Content
from rag.text.scripts import CJK
from rag.text.terms import fold

_ADDRESS_CHARACTER = rf"[^\s<>\"'`\[\]{CJK}，。；：！？、（）]"
# Whatever a chat platform could turn into a link, a ping or markup.
_ADDRESS = re.compile(
    rf"(?:[a-z][a-z0-9+.-]{{0,20}}://|mailto:|tel:|//(?=\w)){_ADDRESS_CHARACTER}+"
    rf"|(?<![a-z0-9_.+@-])(?:[a-z0-9_.+-]+@)?(?:[a-z0-9-]+\.)+[a-z][a-z0-9-]+(?:[/:?#]{_ADDRESS_CHARACTER}*)?"
    r"|(?<![a-z0-9])[@#][a-z][a-z0-9_.-]*|<[@#!/a-z][^<>]{0,200}>|(?<!\S)--[a-z][a-z0-9-]+"
    r"|(?<!\S)~?/[a-z][a-z0-9_./-]+"
)
_TARGET = re.compile(r"\]\(<?((?:[^()\s]|\([^()\s]*\))*?)>?\)")


def missing_literal(content: Content, passages: Sequence[Passage]) -> str | None:
    """Why the claim fails, if it does."""
    if content.has_image:
        return "it holds an image"
    text = "\n".join(f"{passage.heading}\n{passage.text}" for passage in passages)
    targets = [target for passage in passages for target in _TARGET.findall(passage.markdown)]
    known = {*_addresses(text), *(_normalise(target) for target in targets)}
    known |= {re.sub(r"^(?:https?://(?:www\.)?|mailto:)", "", address) for address in known}
    known |= {address.partition("/")[0] for address in known}
    for link in content.links:
        if _normalise(link).removeprefix("mailto:") not in known or not re.match(
            "https?:|mailto:", link
        ):
            return "its link is not in the passage"
    for code in content.code:
        if not _contains_code(text, code):
            return "its code is not in the passage as written"
    if any(address not in known for address in _addresses(content.text)):
        return "it holds an address, path or mention that is not in the passage"
    return None


def _addresses(text: str) -> list[str]:
    return [_normalise(address) for address in _ADDRESS.findall(fold(text))]


def _normalise(address: str) -> str:
    return fold(unquote(address)).rstrip(".,;:!?)/*")


def _contains_code(text: str, code: str) -> bool:
    """The code's lines must be consecutive, and may not end inside a word or a path:
    `rm -r /srv` is not in `rm -r /srv/cache`."""
    body = r"\s+".join(map(re.escape, code.split()))
    return bool(re.search(rf"(?<![A-Za-z0-9_]){body}(?![A-Za-z0-9_/=-]|\.[A-Za-z0-9])", text))
