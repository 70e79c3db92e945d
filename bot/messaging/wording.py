"""Answers and search results as chat messages."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from urllib import parse

from agent.answer import Answer, Source
from bot.i18n import catalogue
from bot.i18n.catalogue import escape
from bot.messaging.citations import wiki_sources
from bot.messaging.messages import Button, Reply
from rag.pages.plain import plain_text

_MOST_BUTTONS = 5
_CUT = re.compile(r"^… \(\+(\d+)\)(?=$| \[\d+\]$)", re.MULTILINE)
_KEPT_IN_URLS = "%/:?#[]@!$&'()*+,;=~"


def answer_reply(answer: Answer, language: str, buttons: Sequence[Button] = ()) -> Reply:
    parts = [answer.answer]
    if answer.sources:
        quoting = answer.mode == "generated"
        lines = [
            source_line(each, language, plain_text(each.snippet) if quoting else "")
            for each in answer.sources
        ]
        parts.append(("\n\n" if quoting else "\n").join(lines))
    if answer.related:
        pages = bullets(link(each) for each in answer.related)
        parts.append(f"{catalogue.text('related', language)}\n{pages}")
    parts.extend(f"*{warning}*" for warning in answer.warnings)
    shows = _show_buttons(answer.sources or answer.related, language)
    return Reply(markdown="\n\n".join(parts), buttons=(*buttons, *shows)[:_MOST_BUTTONS])


def word_cuts(answer: str, language: str) -> str:
    """Put the "… (+3)" that marks a cut in a quote into words."""
    return _CUT.sub(lambda cut: catalogue.text("omitted", language, count=cut[1]), answer)


def results_reply(results: Sequence[Source], language: str) -> Reply:
    if not results:
        return Reply(markdown=catalogue.text("search.nothing", language))
    numbered = [each.model_copy(update={"n": n}) for n, each in enumerate(results, 1)]
    lines = [source_line(each, language, each.snippet) for each in numbered]
    return Reply(markdown="\n\n".join(lines), buttons=_show_buttons(numbered, language))


def source_line(source: Source, language: str, quote: str = "") -> str:
    line = f"\\[{source.n}\\] {link(source)}"
    if source.modified_at:
        line += f" · {catalogue.text('updated', language, date=day(source.modified_at))}"
    return f"{line}\n> {escape(excerpt(quote))}" if quote else line


def link(source: Source) -> str:
    section = source.section.replace(" > ", " › ")
    label = escape(f"{source.title} › {section}" if section else source.title)
    if not source.url:
        return f"**{label}**"
    return f"[{label}](<{parse.quote(source.url, safe=_KEPT_IN_URLS)}>)"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def blockquote(markdown: str) -> str:
    return re.sub(r"^", "> ", markdown, flags=re.MULTILINE)


def excerpt(text: str, length: int = 300) -> str:
    words = " ".join(text.split())
    return words if len(words) <= length else words[:length].rstrip() + "…"


def day(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d}"


def moment(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M} UTC"


def short_hash(*names: str) -> str:
    """A short id for names that would not fit in a button's action."""
    return sha256("\0".join(names).encode()).hexdigest()[:16]


def button(name: str, argument: str, language: str, **values: object) -> Button:
    label = catalogue.text(f"button.{name}", language, **values)
    return Button(label=label, action=f"{name} {argument} {language}")


def _show_buttons(sources: Sequence[Source], language: str) -> tuple[Button, ...]:
    return tuple(
        button(
            "show",
            f"{short_hash(each.source, each.path)}-{short_hash(each.section)}-{each.n or position}",
            language,
            n=each.n or position,
        )
        for position, each in enumerate(wiki_sources(sources), 1)
        if not each.url
    )[:_MOST_BUTTONS]
