"""Keeping and deleting facts about a user, with a reply that says what changed."""

from agent.conversation.memory import Memory
from agent.conversation.statements import worth_keeping
from bot.i18n import catalogue
from rag.library import View
from rag.safety.masking import mask_secrets
from rag.safety.screening import is_injection
from rag.text.words import content_stems, share

_SAME_FACT = 0.6  # the share of the request's words that the fact to forget must have


def remember(memory: Memory, user: str, fact: str, language: str) -> str:
    """Blocking."""
    if is_injection(fact):  # a memory reaches the model with later questions
        return catalogue.text("blocked", language)
    displaced = memory.remember(user, fact)
    lines = [catalogue.markdown("remembered", language, fact=mask_secrets(" ".join(fact.split())))]
    lines += [catalogue.markdown("memory.replaced", language, fact=old) for old in displaced]
    return "\n\n".join(lines)


def forget(memory: Memory, user: str, fact_id: str, language: str) -> str:
    """Blocking."""
    if (text := memory.forget_fact(user, fact_id)) is None:
        return catalogue.text("memory.gone", language)
    return catalogue.markdown("memory.deleted", language, fact=text)


def listing(memory: Memory, user: str, language: str) -> str:
    """Blocking."""
    if not (known := memory.facts(user)):
        return catalogue.text("memory.none", language)
    lines = "\n".join(f"- {catalogue.escape(fact)}" for fact in known)
    opening, hint = (catalogue.text(key, language) for key in ("memory.some", "memory.hint"))
    return f"{opening}\n\n{lines}\n\n{hint}"


def fact_described(memory: Memory, user: str, words: str) -> str | None:
    """Blocking. The id of the fact that these words repeat, if there is just one."""
    wanted = content_stems(words)
    found = [f.id for f in memory.listed(user) if share(wanted, content_stems(f.text)) > _SAME_FACT]
    return found[0] if len(found) == 1 else None


def to_offer(memory: Memory, user: str, message: str, view: View) -> str | None:
    """Blocking. A new fact that the message states."""
    fact = worth_keeping(message, lambda word: bool((r := view.reader()) and r.is_name(word)))
    is_known = fact and fact.casefold() in map(str.casefold, memory.facts(user))
    return None if is_known else fact
