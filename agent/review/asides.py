"""Telling what a sentence says about the wiki's pages from what it says about the world.

Only the latter can be judged against a passage. The former may use few words of its own, so that
no claim can hide in it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.evidence.passage import Passage
from agent.review.figures import unknown_figures
from agent.review.names import unknown_names
from agent.review.verdict import Aside
from rag.text.wordlists import word_list
from rag.text.words import content_stems

PAGE_WORDS = content_stems(" ".join(word_list("page_words", "en", "zh")))

_PAGES = r"(?:wiki|passages?|pages?|sources?|documents?|docs|documentation|context|handbook|guide)"
_NOT = r"(?:n't| not)(?: \w+ly)?"
_SAY = "say|state|mention|specify|spell out|indicate|explain"
_HOLD = "cover|contain|provide|include|give|list|address|answer|describe|have|name|discuss"
_GAP = re.compile(
    rf"^(?:\w+ ){{0,4}}{_PAGES} (?:\w+ ){{0,2}}"
    rf"(?:(?:do|does|did){_NOT} (?:seem to |appear to )?(?:{_SAY}|{_HOLD})"
    r"|says? nothing|(?:is|are) silent|(?:has|have|gives?|makes?) no)\b"
    rf"|^(?:it|they|(?:the|this) (?:\w+ )?policy) (?:do|does){_NOT} (?:{_SAY})\b"
    rf"|^i(?: do| ca|'m| am| could| did| was| can)(?:{_NOT}|not| unable to)(?: able to)? "
    r"(?:know|find|answer|see|have|tell|say|confirm|sure)\b"
    r"|^(?:there(?:'s| is| are)|i found) (?:no|not enough) (?:\w+ )?(?:information|mention|details)"
    rf"|^(?:none of the|nothing in the|neither) (?:\w+ )?{_PAGES}\b|^nothing here\b"
    rf"|\b(?:is|are){_NOT} (?:specified|stated|mentioned|documented)(?: here)?\W*$"
    rf"|\b(?:is|are|'s){_NOT}(?: \w+)? (?:in|by) the (?:\w+ )?{_PAGES}\W*$"
    r"|^我?(?:不知道|不确定|无法回答|无法确定)|(?:没有?|未)(?:明确|具体)?(?:找到|提到|提及|说明|写明)"
    r"|没有(?:相关|关于)",
    re.IGNORECASE,
)
_POINTER = re.compile(
    r"^(?:(?:please|you (?:can|could|may|might)(?: want to)?) )?"
    r"(?:see|check|look at|refer to|read|the closest (?:page|match) is)\b"
    r"|^请?(?:可以?)?(?:参见|参阅|参考|查看|详见)",
    re.IGNORECASE,
)
_CONFLICT = re.compile(
    rf"^(?:[\w']+ ){{0,5}}{_PAGES} (?:\w+ ){{0,2}}"
    r"(?:disagree|conflicts?|contradicts?|differ|inconsistent|different|conflicting)\b"
    r"|(?:页面|文档|维基|说法).{0,8}(?:不一致|矛盾|冲突|不同)",
    re.IGNORECASE,
)
_CHOICE = re.compile(
    r"^(?:(?:do|did) you (?:mean|work|have|use|need|want)|are you|is (?:this|it|that|your)|which"
    r"|what|where|(?:could|can) you (?:tell|say|clarify|specify))\b|还是|哪|是指",
    re.IGNORECASE,
)
_DEPENDS = re.compile(r"^(?:it|that|this|the answer) depends\b|^这?(?:取决于|要看)", re.IGNORECASE)
_NEWER = re.compile(r"\b(?:newer|newest|(?:more|most) recent(?:ly)?)\b|较新|最新", re.IGNORECASE)
_OLDER = re.compile(r"\b(?:older|oldest)\b|较旧|较早", re.IGNORECASE)
_COURTESY = re.compile(
    r"^(?:(?:i'm |i am )?sorry|unfortunately|however|note that|(?:很|非常)?抱歉)[ ,，.。!]*",
    re.IGNORECASE,
)
_VERB = r"(?:is|are|was|were|can|must|may|will|should|has|have|gets?)(?:n't)?"
_CLAUSE_BREAK = re.compile(
    r"(,? \b(?:but|though|although|while|whereas|because|since|so|which(?<=, which))\b "
    rf"|, and | and (?=(?:\w+ ){{1,3}}{_VERB}\b)|[;:] | ?[—–] | - |[，；：](?:但是?|不过|而)?"
    rf"|(?:, | \()(?=(?:[\w']+ ){{0,6}}{_VERB}\b))",
    re.IGNORECASE,
)
_JOINING_WORD = re.compile(
    r"^[\s,;，；]*(?:(?:but|while|whereas|and)\b|但是?|而)?\s*", re.IGNORECASE
)
_SAYS = re.compile(
    r"^(?:according to ([^,]+),|([^,]+?) (?:says?|states?|gives?|lists?|shows?)\b(?: that)?)\s*",
    re.IGNORECASE,
)
_MOST_OWN_WORDS = 2  # that are not the question's
_MOST_CHOICE_WORDS = 8


@dataclass(frozen=True)
class Reading:
    facts: str  # what is left to judge
    aside: Aside | None = None
    fault: str | None = None
    pages: tuple[Passage, ...] = ()  # that it points to


def read_asides(
    text: str, cited: Sequence[Passage], passages: Sequence[Passage], question: str
) -> Reading:
    """`passages` is all that the model was given."""
    text = _without_dates(_JOINING_WORD.sub("", text.replace("’", "'")), cited or passages)
    if _CHOICE.match(text) and text.endswith(("?", "？")):
        text = re.sub(": |：", ", ", text)  # the cases that it offers
    facts, asides, faults, pages = "", [], [], []
    pieces = _CLAUSE_BREAK.split(_COURTESY.sub("", text))
    for joint, clause in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        clause = _COURTESY.sub("", clause if facts else _JOINING_WORD.sub("", clause))
        named = _pages_named(clause, cited or passages)
        if kind := _kind(clause, is_cited=bool(cited), names_page=bool(named)):
            asides.append(kind)
            faults.append(_aside_fault(kind, clause, passages, question))
            pages += named[:1] if _POINTER.match(clause) or kind == "conflict" else []
            faults.append(_age_fault(clause, named or cited, passages))
        elif (says := _SAYS.match(clause)) and _is_about_pages(says[1] or says[2], passages):
            source = says[1] or says[2]
            if not _is_about_pages(source, cited or passages):
                faults.append("it names another page than it cites")
            faults.append(_age_fault(source, _pages_named(source, cited) or cited, passages))
            facts += joint * bool(facts) + clause[says.end() :]
        else:
            facts += joint * bool(facts) + clause
    if not facts.strip() and not asides:
        asides.append("gap")  # it was only an apology
    fault = next(filter(None, faults), None)
    return Reading(facts.strip(), asides[0] if asides else None, fault, tuple(pages))


def _kind(clause: str, *, is_cited: bool, names_page: bool) -> Aside | None:
    if clause.rstrip().endswith(("?", "？")) or (_DEPENDS.match(clause) and not is_cited):
        return "question"
    if re.match(r"(?:if|when|unless)\b|如果|若", clause, re.IGNORECASE):
        return None  # "If the page does not name an owner, …"
    if _GAP.search(clause) or (names_page and _POINTER.match(clause)):
        return "gap"
    is_age = (_NEWER.search(clause) or _OLDER.search(clause)) and names_page
    return "conflict" if is_age or _CONFLICT.search(clause) else None


def _aside_fault(
    kind: Aside, clause: str, passages: Sequence[Passage], question: str
) -> str | None:
    headings = " ; ".join(passage.heading for passage in passages)
    everything = " ; ".join([question, headings, *(passage.text for passage in passages)])
    # Only a choice between cases may give a figure that the asker did not.
    if kind == "question":
        unknown = unknown_figures(clause, passages, question)
    else:
        unknown = unknown_figures(
            re.sub(r"(?i)\btwo\b|两", "", clause), [], f"{question} {headings}"
        )
    if unknown := unknown + unknown_names(clause, everything):
        return f"a name or figure is not in the question: {unknown[0]}"
    own = content_stems(clause) - content_stems(question) - PAGE_WORDS
    size = 1 if clause.isascii() else 2  # a Chinese word has about two characters
    if kind == "question":
        is_choice = _CHOICE.search(clause) or _DEPENDS.match(clause)
        is_plain = not re.search(rf"\b(?:that|why|how)\b.* {_VERB}\b", clause[8:], re.IGNORECASE)
        new = own - content_stems(everything)
        is_short = len(own) <= _MOST_CHOICE_WORDS * size
        if is_choice and is_plain and is_short and len(new) <= _MOST_OWN_WORDS * size:
            return None
        return "it is a question, and not a choice between cases"
    if kind == "conflict" and len({passage.place for passage in passages}) < 2:
        return "there is only one passage"
    if _POINTER.match(clause) or kind == "conflict":
        own -= content_stems(headings)
    # "…does not say why X" takes X for granted, and "…whether X" does not.
    if re.search(r"\b(?:whether|if)\b|是否", clause):
        own -= content_stems(everything)
    most = 0 if re.search(r"\b(?:that|why) \w+ \w|为什么", clause) else _MOST_OWN_WORDS * size
    return "it adds to what the wiki does not say" if len(own) > most else None


def _pages_named(clause: str, passages: Sequence[Passage]) -> list[Passage]:
    """Those whose headings hold all the words that name something, up to any "for …"."""
    name = re.split(r" (?:for|on|about) ", clause)[0]
    if not (stems := content_stems(name) - PAGE_WORDS):
        return list(passages) if re.search(_PAGES, name) and len(passages) == 1 else []
    return [passage for passage in passages if stems <= content_stems(passage.heading)]


def _is_about_pages(text: str, passages: Sequence[Passage]) -> bool:
    return bool(_pages_named(text, passages)) or bool(
        re.search(_PAGES, text) and content_stems(text) <= PAGE_WORDS
    )


def _age_fault(text: str, named: Sequence[Passage], passages: Sequence[Passage]) -> str | None:
    """Calling a page newer or older is checked by its date and that of the page most like it."""
    is_newer = bool(_NEWER.search(text))
    if not (is_newer or _OLDER.search(text)):
        return None
    page = named[0] if named else None
    others = [each for each in passages if page and each.place[:2] != page.place[:2]]
    if page and others:
        stems = content_stems(page.text)
        other = max(others, key=lambda each: len(stems & content_stems(each.text)))
        own, theirs = page.updated, other.updated
        if own and theirs and own != theirs and (own > theirs) == is_newer:
            return None
    return "the pages' dates do not show this"


def _without_dates(text: str, passages: Sequence[Passage]) -> str:
    """Without any "updated on …" that is true of a passage. A false one stays, and fails."""
    for day in {passage.updated for passage in passages if passage.updated}:
        month, year = f"{day:%b}[a-z]*", day.year
        forms = (
            rf"{day}|(?:{day.day} )?{month},? {year}|{month} {day.day},? {year}"
            rf"|{year}(?:年{day.month}月(?:{day.day}日)?|(?![-年\d]))"
        )
        updated = r"(?:last )?(?:updated|edited|modified|dated|更新于)(?: on| in)?"
        text = re.sub(rf" ?[(（](?:{updated} ?)?(?:{forms})[)）]", "", text)
        text = re.sub(rf"(?<=[a-z]), {updated} (?:{forms}),?|(?<=page) from (?:{forms})", "", text)
    return text
