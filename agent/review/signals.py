"""What the scorers weigh about a sentence, beside the judge's opinion of it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from agent.evidence.passage import Passage, Unit
from agent.review.figures import has_rival, unknown_figures
from rag.models.heads import Classifier
from rag.text.wordlists import word_list
from rag.text.words import FUNCTION_WORDS, content_stems, share, stems, words

_NEGATIONS = word_list("negations", "en")
_CHINESE_NEGATIONS = word_list("negation_characters", "zh")
_ABSOLUTES = word_list("absolutes", "en")
_CONDITIONS = word_list("restrictions", "en")
_MOST_SWAPPED = 2
_CLAUSE_BREAK = re.compile(r"; |,? but |, and ")
_HEDGES = word_list("hedges", "en")
_IF_CLAUSE = re.compile(r"(?i)\b(?:only )?(?:if|when|once|while)\b(?:[^,;.]|[,.]\d)*,?")
_REWORDED = 0.2
_ASKED = 0.6  # the share of a condition's words from which the question has stated it


def is_negative(text: str) -> bool:
    return not (_NEGATIONS | _CHINESE_NEGATIONS).isdisjoint(words(text))


def word_signals(text: str, support: Sequence[Unit], known: str, question: str) -> dict[str, float]:
    """`support` is best first. `known` is the passages and the question."""
    own, own_stems = set(words(text)), content_stems(text)
    source = _without_asked_conditions(support[0].statement if support else "", text, question)
    theirs, supporting = set(words(source)), words(" ".join(unit.statement for unit in support))
    matched = share(own_stems, content_stems(source))
    clauses = _CLAUSE_BREAK.split(source) if not _CLAUSE_BREAK.search(text) else [source]
    nearest = max(clauses, key=lambda clause: len(own_stems & content_stems(clause)))
    is_reversed = is_negative(text) != is_negative(nearest)
    return {
        "new": 1 - share(own_stems, content_stems(known)),
        "absolutes": min(len((own & _ABSOLUTES) - set(supporting)), 2),
        "rival figure": float(has_rival(text, source)),
        "lost condition": matched * bool(theirs & _CONDITIONS and not own & _CONDITIONS),
        "lost hedge": matched * bool(theirs & _HEDGES and not own & _HEDGES),
        "other polarity": matched**3 * is_reversed,
        "edited copy": float(_is_edited_copy(text, source) or (matched == 1 and is_reversed)),
    }


def unexplained(text: str, known: str, passages: Sequence[Passage]) -> float:
    """For a sentence that cites nothing: how far its share of words that no passage has exceeds
    what rewording takes. They are mostly the model's own knowledge, which the judge finds
    plausible."""
    given = content_stems(" ".join([known, *(each.text for each in passages)]))
    return max(0, 1 - share(content_stems(text), given) - _REWORDED)


def _without_asked_conditions(source: str, text: str, question: str) -> str:
    """An answer to "my VPN keeps dropping" need not repeat "If the VPN keeps dropping"."""
    asked = content_stems(question)
    for clause in _IF_CLAUSE.findall(source):
        own = content_stems(clause) - _CONDITIONS
        differs = is_negative(clause) != is_negative(question) or unknown_figures(
            clause, [], question
        )
        if share(own, content_stems(text)) < _ASKED <= share(own, asked) and not differs:
            source = source.replace(clause, "")
    return source


def _is_edited_copy(text: str, source: str) -> bool:
    """Whether it is the source with a word or two swapped, or with a condition or a denial cut.
    The judge sees so much in common that it overlooks the difference."""
    own, theirs = words(text), words(source)
    edits = SequenceMatcher(None, stems(theirs), stems(own), autojunk=False).get_opcodes()
    changes = [(theirs[a:b], own[c:d]) for tag, a, b, c, d in edits if tag != "equal"]
    if sum(len(added) for _, added in changes) > min(_MOST_SWAPPED, len(own) // 3):
        return False
    return any(
        (set(cut) - FUNCTION_WORDS and set(added) - FUNCTION_WORDS)
        or not (_CONDITIONS | _NEGATIONS).isdisjoint(cut)
        for cut, added in changes
    )


def contradiction(classifier: Classifier, evidence: str, text: str) -> float:
    """The entailment model's log odds of a contradiction, or 0 if it sees none. Its opinion on
    entailment is of no use, since it rejects most paraphrase."""
    labels = [label.lower() for label in classifier.labels]
    if "contradiction" not in labels:
        return 0
    logits, place = classifier.logits([(evidence, text)])[0], labels.index("contradiction")
    return max(0, float(logits[place] - np.logaddexp.reduce(np.delete(logits, place))))
