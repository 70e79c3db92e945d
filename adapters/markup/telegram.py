"""Telegram's HTML: https://core.telegram.org/bots/api#html-style"""

import html
import re
from itertools import groupby

from adapters.markup.document import Code, Document, Line, Span
from adapters.markup.writing import ZERO_WIDTH_SPACE

_TAGS = {"bold": "b", "italic": "i", "strike": "s"}
# Telegram turns these into mentions everywhere except in code, and that cannot be disabled.
_MENTION = re.compile(r"(?<![A-Za-z0-9])@[\w@]+", re.ASCII)
_DOTLESS_HOST = re.compile(r"https?://([^/?#]*@)?[^./?#@]*([/?#]|$)", re.IGNORECASE)


def write(document: Document) -> str:
    runs = []
    for quoted, items in groupby(document, lambda item: isinstance(item, Line) and item.quoted):
        text = "\n".join(_code(item) if isinstance(item, Code) else _line(item) for item in items)
        runs.append(f"<blockquote>{text}</blockquote>" if quoted else text)
    return "\n".join(runs)


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def break_mentions(text: str) -> str:
    """Disable mentions with a zero-width space, where they cannot be shown as code."""
    return _MENTION.sub(lambda mention: mention[0].replace("@", "@" + ZERO_WIDTH_SPACE), text)


def _code(code: Code) -> str:
    if code.language:
        return f'<pre><code class="language-{code.language}">{escape(code.text)}</code></pre>'
    return f"<pre>{escape(code.text)}</pre>"


def _line(line: Line) -> str:
    return line.prefix + "".join(map(_span, line.spans))


def _span(span: Span) -> str:
    if span.url and _DOTLESS_HOST.match(span.url):
        # Telegram drops a link to a host such as `wiki` or `localhost`, and shows only its label.
        text = f"<code>{escape(span.readable_url)}</code>"
        if not span.is_bare_link:
            text = f"{_span(Span(span.text))} ({text})"
    elif span.url:
        text = f'<a href="{html.escape(span.url)}">{escape(break_mentions(span.text))}</a>'
    elif span.code:
        text = f"<code>{escape(span.text)}</code>"
    else:
        text = _MENTION.sub(r"<code>\g<0></code>", escape(span.text))
    if span.text.endswith("@") and not span.code:
        text += ZERO_WIDTH_SPACE  # the next span could complete a mention
    return f"<{_TAGS[span.style]}>{text}</{_TAGS[span.style]}>" if span.style else text
