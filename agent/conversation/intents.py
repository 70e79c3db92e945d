"""Recognising a message that is not a question for the wiki, by its closeness to examples."""

from collections.abc import Iterator

from agent.conversation import splitting
from agent.conversation.examples import Examples, Match, tokens
from agent.evidence import scorer
from agent.evidence.signals import Signals
from agent.message import Kind
from rag.library import View

SURE = 0.6  # a message with less chance of being of some kind is searched
_NEAR = 0.4
_LONGEST = 300  # characters
_LONGEST_WITHOUT_SUBJECT = 16  # words
_LEAST_OVERLAP = 0.3  # below it, only a message of a few words is worth comparing by meaning
_FEW_WORDS = 6
_MOST_UNKNOWN = 3


def recognise(text: str, examples: Examples, view: View) -> Match | None:
    """Blocking. None for a question, and in doubt."""
    best, chance = likeliest(text, examples, view)
    return best if chance >= SURE else None


def doubt(best: Match | None, chance: float) -> float:
    """The chance of a request that a search cannot serve, where that was a near thing."""
    return chance if best and not best.subject and chance >= _NEAR else 0.0


def likeliest(text: str, examples: Examples, view: View) -> tuple[Match | None, float]:
    scorers = scorer.fitted_scorers()
    chances = [
        (match, 1.0 if match.overlap == 1 else scorers[name].chance(signals))
        for match, name, signals in measure(text, examples, view)
        if signals["rival_overlap"] < 1
    ]
    # "Summarise this page" is an example itself, and "summarise *" is a less exact one.
    return max(chances, key=lambda each: (each[1], len(each[0].frame.words)), default=(None, 0.0))


def measure(text: str, examples: Examples, view: View) -> Iterator[tuple[Match, str, Signals]]:
    """Each kind that the text may be of, with the name of its scorer and its signals."""
    if len(text) > _LONGEST or not (count := len(tokens(text))):
        return
    matches = [
        match
        for match in examples.matches(text)
        if (_is_subject(match, text) if match.subject else count <= _LONGEST_WITHOUT_SUBJECT)
        and (match.overlap >= _LEAST_OVERLAP or (count <= _FEW_WORDS and not match.subject))
    ]
    kinds: list[Kind] = ["question", *dict.fromkeys(match.kind for match in matches)]
    texts = list(dict.fromkeys(match.frame.text for match in matches))
    is_exact = any(match.overlap == 1 for match in matches)
    can_embed = matches and not is_exact and view.understands(text)
    cosines = examples.cosines(texts, kinds, view) if can_embed else None
    whole = next((match.frame for match in matches if not match.subject), None)
    asked_so = examples.overlap(whole, "question") if whole else 0.0
    for match in matches:
        signals = {
            "overlap": match.overlap,
            "rival_overlap": max(asked_so, examples.overlap(match.frame, "question")),
            "unknown": min(examples.unknown(match), _MOST_UNKNOWN),
            "cue": examples.cue(match),
            "has_subject": float(bool(match.subject)),
        }
        if cosines is None:
            yield match, "intent keywords", signals
            continue
        row, floor = cosines[texts.index(match.frame.text)], view.cosine_floor
        meaning, rival = ((row[n] - floor) / (1 - floor) for n in (kinds.index(match.kind), 0))
        yield match, f"intent {view.language}", signals | {"meaning": meaning, "rival": rival}


def _is_subject(match: Match, text: str) -> bool:
    """It is none if a question hides in it, as in "I meant to file it, is it too late?"."""
    first, *others = splitting.clauses(match.subject)
    if any(map(splitting.is_question, others)) or splitting.questions_in(first)[1:]:
        return False
    if match.kind not in ("remember", "forget"):
        return True
    # "Remember my badge number?" asks, and "can you remember that I'm an intern?" does not.
    only_marked = splitting.is_question(text) and not splitting.is_question(text.rstrip("?？ "))
    return not (only_marked or splitting.is_question(first))
