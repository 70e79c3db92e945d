"""Rewriting a follow-up as a standalone query, with no language model.

After "What is the hotel allowance in Berlin?":

    And for Lisbon?             What is the hotel allowance in Lisbon?
    Does it include breakfast?  Does hotel allowance Berlin include breakfast?
    Who approves?               Who approves hotel allowance Berlin?
    When is payday?             When is payday?
"""

import re
from collections.abc import Sequence

import numpy as np

from agent.conversation.smalltalk import classify_smalltalk
from agent.question import ASKED_EARLIER, Question, Turn
from rag.library import Hit, View
from rag.text.subjects import Word, content_words, subject_words, word_count
from rag.text.terms import terms

LONGEST_FOLLOW_UP = 300
MOST_TOPIC_WORDS = 4
# The cosine that a word needs to replace another: after a cue such as "and for", and without one.
RELATED_COSINE = 0.35
SIMILAR_COSINE = 0.55

CONTINUATION = re.compile(
    r"\W*(?:(?:ok(?:ay)?|thanks|cool|great|so)\b\W*)*"
    r"(?:(?:(?:and|but) )?(?:what|how) about\b|(?:and|but|or|same for)\b|那么?|还有)\W*",
    re.I,
)
QUESTION_WORD = re.compile(
    r"\b(?:how|what|whats|when|where|who|why|which|is|are|do|does|can|should|will)\b"
    r"|怎|什么|多少|多久|几|哪|谁|吗|如何|啥|咋",
    re.I,
)
PRONOUN = re.compile(
    r"\b(?:it(?! (?:\w+ )?(?:to|if|that)\b)|its|they|them|their|he|she|him|his|her|those|these"
    r"|(?:this|that)(?! (?:year|month|week|quarter)\b)|(?<=get )one|there(?=\W*$))\b(?!['’])"
    r"|(?<=\bit)['’]s|它们?|这个|那个|这些|那些|那里|那边",
    re.I,
)
PREPOSITION = re.compile(r"\b(?:in|for|at|on|to|from|with)(?= (?:an? |the )?$)", re.I)


def standalone_query(question: Question, view: View) -> str:
    text = question.text.strip()
    if len(text) > LONGEST_FOLLOW_UP or classify_smalltalk(text):
        return question.text
    said = [message for message in question.thread if subject_words(message)]
    if said and not question.history and not subject_words(text):  # "is there a page on this?"
        asked = [text] if content_words(text) else []
        return " ".join([message[:LONGEST_FOLLOW_UP] for message in said[-2:]] + asked)
    if earlier := _previous_turn(question, said):
        text = _resolve_follow_up(text, earlier, view)
    facts = [memory for memory in question.memories if not memory.startswith(ASKED_EARLIER)]
    return _personalise(text, facts, view)


def _previous_turn(question: Question, said: Sequence[str]) -> Turn | None:
    for turn in reversed(question.history):
        if content_words(turn.query) and not classify_smalltalk(turn.question):
            return turn
    recalled = [memory for memory in question.memories if memory.startswith(ASKED_EARLIER)]
    text = said[-1] if said else recalled[0].removeprefix(ASKED_EARLIER) if recalled else None
    return Turn(text, text, "") if text else None


def _resolve_follow_up(text: str, earlier: Turn, view: View) -> str:
    own = subject_words(text)
    if fragment := _fragment(text):
        return _substitute(fragment, earlier.query[:LONGEST_FOLLOW_UP], view) or text
    is_bare = len(own) == len(text.split()) == 1 and not own[0].is_chinese  # "Lisbon?"
    if is_bare and (old := _counterpart(own[0].text, "", earlier.query, view, SIMILAR_COSINE)):
        return earlier.query[: old.start] + own[0].text + earlier.query[old.end :]
    opening = CONTINUATION.match(text)
    rest = text[opening.end() :] if opening else text
    pronoun = next((match for match in PRONOUN.finditer(rest) if match[0] != "IT"), None)
    # In "my laptop broke, who fixes it?" the pronoun has its subject already.
    if pronoun and (word_count(subject_words(rest[: pronoun.start()])) > 1 or word_count(own) > 5):
        pronoun = None
    is_short = word_count(own) <= (3 if opening else 2)
    if not (pronoun or not own or (is_short and _is_about_same_pages(text, earlier, view))):
        return text
    # "That" refers to the earlier action with its object, and "it" to the object alone.
    with_action = bool(pronoun and pronoun[0].lower() in ("this", "that"))
    topic = _topic(earlier, text, view, with_action=with_action)
    if not topic:
        return text
    if pronoun and pronoun[0].isascii() and pronoun[0][0].isalpha():
        return rest[: pronoun.start()] + topic + rest[pronoun.end() :]
    return _extend(rest, topic)


def _fragment(text: str) -> str | None:
    """The "for Lisbon" of "And for Lisbon?", if the text is not a full question."""
    opening = CONTINUATION.match(text)
    rest = text[opening.end() if opening else 0 :].rstrip("?？!！.。 ")
    is_marked = opening or rest.endswith("呢") or re.match(r"(?i)(?:in|for|at|on|from|with) ", rest)
    if not is_marked or QUESTION_WORD.search(rest) or not 0 < word_count(subject_words(rest)) <= 4:
        return None
    return rest.removesuffix("呢").removesuffix("的话")


def _substitute(fragment: str, earlier: str, view: View) -> str | None:
    """The earlier question, asked about the fragment. None if the two have nothing in common."""
    words = content_words(fragment)
    new = fragment[words[0].start : words[-1].end]
    if old := _counterpart(new, fragment[: words[0].start], earlier, view, RELATED_COSINE):
        return earlier[: old.start] + new + earlier[old.end :]
    extended = _extend(earlier, fragment)
    hits = view.retrieve(extended, k=3, rerank=False)
    is_qualifier = words[0].start > 0 and not re.match(r"(?i)(?:the|my|our|an?) ", fragment)
    return (
        extended if is_qualifier or any(_term_share(new, hit.text) > 0.5 for hit in hits) else None
    )


def _counterpart(new: str, lead: str, text: str, view: View, least: float) -> Word | None:
    """The words of `text` that `new` can replace, judged by form, preposition and meaning."""
    spans = _spans(text)
    if not spans:
        return None
    scores = np.zeros(len(spans))
    if view.understands(new) and (rows := view.embed([new, *(s.text for s in spans)])) is not None:
        scores += (rows[1:] * rows[0]).sum(1)
    preposition = PREPOSITION.search(lead)
    for number, span in enumerate(spans):
        before = PREPOSITION.search(text[: span.start])
        if (shape := _number_or_name(new)) and shape == _number_or_name(span.text) and span.start:
            scores[number] += SIMILAR_COSINE + 0.01 * len(span.text.split())
        if preposition and before and preposition[0].lower() == before[0].lower():
            scores[number] += 0.2
        scores[number] -= 0.1 * max(0, len(span.text.split()) - len(new.split())) * (not shape)
    best = int(scores.argmax())
    return spans[best] if scores[best] >= least else None


def _spans(text: str) -> list[Word]:
    """Runs of up to three words, or of two to four Chinese characters."""
    ranges = []
    words = content_words(text)[:12]
    for number, word in enumerate(words):
        if word.is_chinese:
            starts = range(word.start, min(word.end, word.start + 10))
            ranges += [(at, at + n) for at in starts for n in (2, 3, 4) if at + n <= word.end]
            continue
        ranges.append((word.start, word.end))
        for following in words[number + 1 : number + 3]:
            if text[ranges[-1][1] : following.start] != " ":
                break
            ranges.append((word.start, following.end))
    return [Word(text[start:end], start, end) for start, end in ranges]


def _number_or_name(text: str) -> str | None:
    words = text.split()
    if all(re.search(r"\d", word) for word in words):
        return "number"
    return "name" if all(word.istitle() for word in words) else None


def _is_about_same_pages(text: str, earlier: Turn, view: View) -> bool:
    """Whether the pages just cited use the question's words, and no heading matches them."""
    subject = " ".join(word.text for word in subject_words(text))
    cited = (chunk.text for page in earlier.pages for chunk in view.chunks(*page))
    if not any(_term_share(subject, passage) > 0.7 for passage in cited):
        return False
    alone = view.retrieve(text, k=3, rerank=False)
    return not any(_term_share(subject, _headings(hit)) > 0.7 for hit in alone)


def _topic(earlier: Turn, text: str, view: View, *, with_action: bool) -> str:
    """The few words of the earlier question that name its subject, and that `text` lacks."""
    query = earlier.query[:LONGEST_FOLLOW_UP]
    words = (not with_action and subject_words(query)) or content_words(query)
    if earlier.query != earlier.question and not _fragment(earlier.question):
        # It was a follow-up itself: the subject is what it inherited.
        words = [word for word in words if _term_share(word.text, earlier.question) < 1] or words
    if len(words) > MOST_TOPIC_WORDS:
        headings = " ".join(map(_headings, view.retrieve(query, k=1, rerank=False)))
        named = [word for word in words if _term_share(word.text, headings) > 0.5]
        edges = {edge for word in named for edge in (word.start - 1, word.end + 1)}
        words = [word for word in words if word in named or edges & {word.start, word.end}] or words
    words = [word for word in words if _term_share(word.text, text) < 1]
    rarest = sorted(words, key=lambda word: -max(map(view.rarity, terms(word.text))))
    return " ".join(word.text for word in words if word in rarest[:MOST_TOPIC_WORDS])


def _personalise(text: str, facts: Sequence[str], view: View) -> str:
    """Add "Berlin" from "I work in the Berlin office" when the wiki's answer depends on it."""
    hits = view.retrieve(text, k=4, rerank=False) if facts else []
    places = " ".join([*map(_headings, hits), *(hit.text for hit in hits[:1])])
    for fact in facts:
        words = subject_words(fact[:LONGEST_FOLLOW_UP])
        words = [word for word in words if _number_or_name(word.text) and word.start] or words
        detail = max(words, key=lambda word: max(map(view.rarity, terms(word.text))), default=None)
        if detail and _term_share(detail.text, places) > 0.5 and _term_share(detail.text, text) < 1:
            # A question that names another city is about that one.
            others = " ".join(w.text for w in subject_words(text) if _term_share(w.text, fact) < 1)
            if not _counterpart(detail.text, "", f" {others}", view, RELATED_COSINE):
                return _extend(text, detail.text)
    return text


def _extend(text: str, words: str) -> str:
    if not words.isascii() and not text.isascii():
        return f"{words} {text}"
    stem = text.rstrip("?!. ")
    return f"{stem} {words}{text[len(stem) :]}"


def _headings(hit: Hit) -> str:
    return hit.chunk.heading_path(hit.info.title)


def _term_share(words: str, text: str) -> float:
    """How many of the words' terms the text holds."""
    wanted = set(terms(words))
    return len(wanted.intersection(terms(text))) / len(wanted) if wanted else 0.0
