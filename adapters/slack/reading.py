"""The text that a person sees in a Slack message: its body, blocks, attachments and forwards."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from adapters.incoming import join_lines

Payload = Mapping[str, Any]

REFERENCE = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")

# The keys of a block or an element that hold shown text, in reading order.
_BLOCK_KEYS = ("title", "subtitle", "text", "body", "description", "fields", "elements")
_CONTROLS = ("actions", "button", "context_actions", "input")
_RUNS = ("rich_text_section", "rich_text_preformatted", "rich_text_quote")


def plain_text(mrkdwn: str, bot_user: str) -> str:
    """Recover what the person typed, without the bot's mention."""

    def typed(reference: re.Match[str]) -> str:
        target, label = reference.groups()
        if target == f"@{bot_user}":
            return ""
        if target.startswith(("@", "#", "!")):
            name = (label or target[1:]).removeprefix("@")
            return ("#" if target.startswith("#") else "@") + name
        if target.partition(":")[2].lstrip("/") == label:  # typed without a scheme
            return target if "/" in label else label
        return _link(label or target, target)

    text = REFERENCE.sub(typed, mrkdwn)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def body_of(message: Payload, bot_user: str) -> str:
    """A person's `text` is what they typed. A bot's is not shown if it also sent blocks."""
    blocks = _blocks(message.get("blocks"), bot_user) if message.get("bot_id") else ""
    return blocks or plain_text(message.get("text") or "", bot_user).strip()


def extras_of(message: Payload, bot_user: str) -> list[str]:
    """What is shown beside the body. Forwards come last, since they are what is asked about."""
    tables = [block for block in message.get("blocks") or () if block.get("type") == "table"]
    extras = [] if message.get("bot_id") else [_blocks(tables, bot_user)]
    # Slack shows the first lines of a snippet.
    extras += [file.get("preview") or "" for file in message.get("files") or ()]
    attachments = sorted(message.get("attachments") or (), key=_is_forward)
    extras += [_attachment(each, bot_user) for each in attachments]
    return [text for text in extras if text.strip()]


def whole_text(message: Payload, bot_user: str) -> str:
    return join_lines([body_of(message, bot_user), *extras_of(message, bot_user)])


def has_files(message: Payload) -> bool:
    return any(each.get("files") for each in (message, *(message.get("attachments") or ())))


def _is_forward(attachment: Payload) -> bool:
    return bool(attachment.get("is_share") or attachment.get("is_msg_unfurl"))


def _attachment(attachment: Payload, bot_user: str) -> str:
    def texts(*keys: str) -> list[str]:
        return [plain_text(str(attachment.get(key) or ""), bot_user) for key in keys]

    fields = [
        plain_text(_labelled(field.get("title"), field.get("value")), bot_user)
        for field in attachment.get("fields") or ()
    ]
    blocks = _blocks(attachment.get("blocks"), bot_user)
    if _is_forward(attachment):
        # Its author and footer only say where it is from, and its fallback repeats them.
        originals = [each.get("message") or {} for each in attachment.get("message_blocks") or ()]
        body = join_lines(_blocks(each.get("blocks"), bot_user) for each in originals)
        inner = extras_of(attachment, bot_user)
        return join_lines(
            [*texts("pretext", "title"), body or texts("text")[0], *fields, blocks, *inner]
        )
    shown = [*texts("pretext", "author_name", "title", "text"), *fields, blocks, *texts("footer")]
    return join_lines(shown) or texts("fallback")[0]


def _labelled(*parts: object) -> str:
    return ": ".join(str(part) for part in parts if part)


def _blocks(blocks: Iterable[Payload] | None, bot_user: str) -> str:
    return join_lines(_node(block, bot_user) for block in blocks or ())


def _node(node: object, bot_user: str) -> str:
    """Walks by keys and not by types, so that a kind of block that Slack adds is read too."""
    if isinstance(node, str):
        return plain_text(node, bot_user)
    if isinstance(node, list):
        return join_lines(_node(each, bot_user) for each in node)
    if not isinstance(node, dict) or node.get("type") in _CONTROLS:
        return ""
    if node.get("type") in _RUNS:
        return "".join(_inline(each, bot_user) for each in node.get("elements") or ())
    if node.get("type") == "table":
        rows = node.get("rows") or ()
        return join_lines(" | ".join(_node(cell, bot_user) for cell in row) for row in rows)
    return join_lines(_node(node.get(key), bot_user) for key in _BLOCK_KEYS)


def _inline(element: Payload, bot_user: str) -> str:
    """Rich text has no escapes."""
    if url := element.get("url"):
        return _link(element.get("text") or url, url)
    if user := element.get("user_id"):
        return "" if user == bot_user else f"@{user}"
    if channel := element.get("channel_id"):
        return f"#{channel}"
    return str(element.get("text") or "")


def _link(label: str, url: str) -> str:
    return url if label == url else f"{label} ({url})"
