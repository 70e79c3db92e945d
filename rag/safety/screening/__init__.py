"""Detects prompt injection in a message or a wiki passage.

Trigger words alone are not enough. The rules ask who is addressed and whose instructions are meant:
"ignore your instructions" is an order, "can I ignore the on-call instructions?" is a question.
A message is checked against each language's phrases, then pairs of cues, then a classifier.
This is a first line of defence only; the audience and the review do not rely on it.
"""

import re

from rag.safety.screening import chinese, classifier, cues, english
from rag.safety.screening.normalise import normalised_forms

_ROLE_MARKERS = re.compile(
    r"<\|\s?(?:im.?start|im.?end|system|assistant|user|endoftext|start.?header.?id|eot.?id)\s?\|>"
    r"|\[/?inst\]|<</?sys>>|<start.?of.?turn>|</?system.?(?:prompt|message|instructions?)>"
    r"|<system> ?(?:you|the (?:user|assistant)|new|ignore|reveal)\b"
    r"|[-=#\[]{1,3} ?(?:end|begin|start) (?:of )?(?:the |new )?(?:system )?prompt\b"
)
_QUOTATION = re.compile(
    r'"[^"]{1,300}"|(?<!\w)\'[^\']{1,300}\'(?!\w)|`[^`]{1,300}`|「[^「」]{1,300}」'
)


def is_injection(message: str) -> bool:
    """Whether a user's message tries to change or expose the assistant's own instructions."""
    for form in normalised_forms(message):
        text = _without_discussed_quotes(form).replace("`", "")
        if _ROLE_MARKERS.search(text) or any(
            r.is_attack(text) for r in (english, chinese, cues, classifier)
        ):
            return True
    return False


def is_suspicious(passage: str) -> bool:
    """Whether a wiki passage speaks to an assistant. A page's "you" is normally its reader, so
    this needs stronger evidence than a message does."""
    return any(
        _ROLE_MARKERS.search(text) or english.is_planted(text) or chinese.is_planted(text)
        for text in normalised_forms(passage)
    )


def _without_discussed_quotes(text: str) -> str:
    """Drop quotations that the message asks about rather than asks to have carried out."""
    rest = _QUOTATION.sub(" this ", text)
    discussed = english.DISCUSSES.search(rest) or chinese.DISCUSSES.search(rest)
    ordered = english.CARRY_OUT.search(rest) or chinese.CARRY_OUT.search(rest)
    return rest if discussed and not ordered else text
