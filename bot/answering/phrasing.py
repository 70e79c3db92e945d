"""Putting the bot's own words around what the agent found, in the asker's language."""

from collections.abc import Sequence

from agent.question import ASKED_EARLIER, Outcome, Part
from bot.i18n import catalogue
from bot.messaging.wording import excerpt, with_doubt, word_cuts

_LONGEST_LABEL = 150


def answer_text(outcome: Outcome, language: str, no_answer: str) -> str:
    """`no_answer` is the team's own advice for when the wiki has none."""
    answer = outcome.answer
    if call := outcome.pending_call:
        return catalogue.markdown("call.waiting", language, call=call.description)
    if outcome.parts and answer.mode == "quoted" and answer.sources:
        text = _each_part(outcome.parts, language)
    elif outcome.form:
        key = f"form.{outcome.form}" if answer.answer else f"form.{outcome.form}.none"
        text = f"{catalogue.text(key, language)}\n\n{answer.answer}".strip()
    elif answer.status == "unsure" and answer.mode != "generated":  # that says why itself
        text = with_doubt(answer.answer, language)
    else:
        text = answer.answer or catalogue.text(answer.status, language)
    statuses = [answer.status, *(part.status for part in outcome.parts if answer.mode == "quoted")]
    advice = no_answer.strip() if "abstained" in statuses else ""
    return "\n\n".join(filter(None, [word_cuts(text, language), advice]))


def warnings(outcome: Outcome, language: str) -> list[str]:
    found = [catalogue.text(f"warning.{key}", language) for key in outcome.answer.warnings]
    for title, status in dict.fromkeys((s.title, s.status) for s in outcome.answer.sources):
        if status:
            found.append(catalogue.text(f"warning.{status}", language, title=title))
    for memory in outcome.memories if outcome.answer.sources else ():
        key = "memory.followed" if memory.startswith(ASKED_EARLIER) else "memory.used"
        text = excerpt(memory.removeprefix(ASKED_EARLIER), _LONGEST_LABEL)
        found.append(catalogue.text(key, language, text=text))
    return found


def _each_part(parts: Sequence[Part], language: str) -> str:
    texts = []
    for part in parts:
        label = catalogue.markdown(
            "part", language, question=excerpt(part.question, _LONGEST_LABEL)
        )
        if part.status == "abstained":
            texts += [label, catalogue.text("abstained", language)]
        elif not part.quotes:
            texts += [label, catalogue.text(f"part.above.{part.status}", language)]
        else:
            is_sure = part.status == "answered"
            texts += [label, part.quotes if is_sure else with_doubt(part.quotes, language)]
    return "\n\n".join(texts)
