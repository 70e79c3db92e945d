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
from rag.pages.plain import KEPT_IN_URLS, escape_markdown, plain_text

_MOST_BUTTONS = 5  # "Show section" buttons are left out beyond it, and no others
_CUT = re.compile(r"^… \(\+(\d+)\)(?=$| \[\d+\]$)", re.MULTILINE)


def answer_reply(answer: Answer, language: str, buttons: Sequence[Button] = ()) -> Reply:
    text, unnamed = _with_linked_headings(answer, language)
    parts = [text]
    if unnamed:
        quoting = answer.mode == "generated"
        lines = [
            source_line(each, language, plain_text(each.snippet) if quoting else "")
            for each in unnamed
        ]
        parts.append(("\n\n" if quoting else "\n").join(lines))
    parts.extend(filter(None, (_picture_links(each, language) for each in answer.sources)))
    if answer.related:
        pages = bullets(link(each) + _status(each, language) for each in answer.related)
        parts.append(f"{catalogue.text('related', language)}\n{pages}")
    parts.extend(f"*{escape(warning)}*" for warning in answer.warnings)
    shows = _show_buttons(answer.sources or answer.related, language)
    shows = shows[: max(0, _MOST_BUTTONS - len(buttons))]
    rests = [rest_button(answer, each, language) for each in answer.sources if each.omitted]
    return Reply(markdown="\n\n".join(parts), buttons=(*rests, *buttons, *shows))


def _with_linked_headings(answer: Answer, language: str) -> tuple[str, list[Source]]:
    """Each quote's heading becomes its source line, so that the place is named only once.
    Also returns the sources that have no heading in the text."""
    text, unnamed = f"\n{answer.answer}\n", []
    for source in answer.sources:
        before, heading, after = text.partition(f"\n### {escape_markdown(_place(source))}\n")
        if heading:
            # After a table or code the mark stands alone, which reads as a stray line in chat.
            after = after.replace(f"\n\n[{source.n}]\n", "\n", 1)
            text = f"{before}\n{source_line(source, language)}\n{after}"
        else:
            unnamed.append(source)
    return text.strip("\n"), unnamed


def _picture_links(source: Source, language: str) -> str:
    """A picture without an address of its own is linked by its section."""
    links: dict[str, str] = {}
    for picture in source.pictures:
        if url := picture.url or source.url:
            label = excerpt(picture.caption, 80) or catalogue.text("picture.unnamed", language)
            links.setdefault(url, f"[{escape(label)}](<{parse.quote(url, safe=KEPT_IN_URLS)}>)")
    lead = catalogue.text("picture.lead", language)
    return f"\\[{source.n}\\] {lead} {', '.join(links.values())}" if links else ""


def with_doubt(quotes: str, language: str) -> str:
    """The text of an unsure answer."""
    return f"{catalogue.text('unsure', language)}\n\n{quotes}"


def without_doubt(answer: Answer) -> str:
    has_doubt = answer.status == "unsure" and answer.mode != "generated"
    return answer.answer.partition("\n\n")[2] if has_doubt else answer.answer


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
    line = f"\\[{source.n}\\] {link(source)}{_status(source, language)}"
    if source.modified_at:
        line += f" · {catalogue.text('updated', language, date=day(source.modified_at))}"
    return f"{line}\n> {escape(excerpt(quote))}" if quote else line


def _status(source: Source, language: str) -> str:
    return f" · **{catalogue.text(f'page.{source.status}', language)}**" if source.status else ""


def _place(source: Source) -> str:
    headings = source.section.split(" > ") if source.section else []
    return " › ".join(dict.fromkeys([source.title, *headings]))


def link(source: Source) -> str:
    label = escape(_place(source))
    if not source.url:
        return f"**{label}**"
    return f"[{label}](<{parse.quote(source.url, safe=KEPT_IN_URLS)}>)"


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


def rest_button(answer: Answer, source: Source, language: str, position: str = "") -> Button:
    """`position` says where to go on, if the rest takes several presses."""
    key = "button.rest_of" if len(answer.sources) > 1 else "button.rest"
    label = catalogue.text(key, language, n=source.n)
    return Button(label=label, action=f"rest {answer.id}-{source.n}-{position} {language}")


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
