"""What a person typed as an answer, as the Markdown that is stored. Secrets are masked."""

import re

from bot.i18n.catalogue import escape
from bot.messaging.refusals import RefusedError
from rag.pages.plain import plain_text
from rag.safety.masking import mask_secrets
from rag.text.words import strip_invisible

_URL = r"https?://[^\s<>\[\]()`\"，。；（）]*[^\s<>\[\]()`\"，。；（）.,;:!?'*_]"
_BARE_URL = re.compile(rf"({_URL})")
_MARKUP_OR_URL = re.compile(rf"(`+).*?\1|\[[^\]]*\]\([^)]*\)|<[^\s>]*>|(?P<url>{_URL})", re.DOTALL)


def from_markdown(text: str) -> str:
    """An editor's text, which they have seen rendered."""
    masked = mask_secrets(text.strip())
    return _MARKUP_OR_URL.sub(lambda found: f"<{found[0]}>" if found["url"] else found[0], masked)


def from_plain_text(text: str) -> str:
    """Anyone's text. An address becomes a link, but no label can hide where it leads."""
    parts = _BARE_URL.split(mask_secrets(text.strip()))
    return "".join(f"<{part}>" if n % 2 else escape(part) for n, part in enumerate(parts))


def check_not_blank(markdown: str) -> None:
    if not strip_invisible(plain_text(markdown)).strip():
        raise RefusedError("refused", message="approval.blank")
