"""Checking an opening "Yes" or "No" as the answer to the question that it is."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent.review.claims import YES_OR_NO, Content
from agent.review.statement import Finding, Setting, combine, is_english
from agent.review.support import find_support
from agent.review.verdict import PENDING
from rag.pages.plain import escape_markdown
from rag.text.words import content_stems

_OPENER = re.compile(
    rf"(?:the (?:short )?answer is |short answer: )?\**{YES_OR_NO}\**"
    r"(?:[,，:：;]|[.!。！](?! ?\d)| ?[–—]| -|$|(?= (?:you|it|we|they)\b))\**\s*",
    re.IGNORECASE,
)
_DEPENDENT = re.compile(r"(?:but|if|only|unless|provided|as long as)\b|但|不过|只要", re.IGNORECASE)
_SURE = 0.55  # the least chance at which the word is kept
_FEWEST_WORDS = 2  # in a sentence that can stand without its opener


def split_opener(text: str) -> tuple[bool | None, str]:
    """Whether it opens with yes or with no, if with either, and the rest."""
    if not (opener := _OPENER.match(text)):
        return None, text
    return bool(opener["yes"]), _capitalised(text[opener.end() :])


def without_opener(content: Content) -> Content:
    text, markdown = split_opener(content.text)[1], split_opener(content.markdown)[1]
    cut = content.markdown[: len(content.markdown) - len(markdown)]
    # If markup surrounds the opener in some other way, the rest goes without any.
    is_clean = cut and not cut.count("*") % 4
    return replace(content, text=text, markdown=markdown if is_clean else escape_markdown(text))


def check_opener(
    says_yes: bool, rest: str, marks: Sequence[int], finding: Finding, setting: Setting
) -> tuple[Finding, bool]:
    """`finding` is that of the rest. Returns the whole sentence's, and whether the opener stays.
    One that is not confirmed is left out if the rest can stand alone, and is a fault if not."""
    asked, own = content_stems(setting.question), content_stems(rest)
    passages = setting.cited(marks) or setting.all
    # The rest may be true and beside the point, so the passage speaks if it is nearer the question.
    answer, support = rest, find_support(asked, passages)[:1]
    stands_alone = len(own) >= _FEWEST_WORDS and not _DEPENDENT.match(rest)
    if support and (not own or (stands_alone and (asked & own) < (asked & support[0].stems))):
        answer = support[0].statement
    finding = finding if finding.support else combine([finding, Finding(None, tuple(support))])
    if setting.question and finding.support and not finding.aside:
        if finding.fault or not (setting.judging and is_english(setting.question, passages)):
            return replace(finding, fault=PENDING), True
        chance = setting.judging.chance_of_yes(setting.question, answer)
        is_on_topic = support or any(asked & content_stems(each.heading) for each in passages)
        if is_on_topic and (chance if says_yes else 1 - chance) >= _SURE:
            return finding, True
    if stands_alone:
        return finding, False
    return Finding("its yes or no does not follow from the passage"), True


def _capitalised(text: str) -> str:
    """Not a name such as iPhone, nor an address."""
    return re.sub(r"^[a-z](?=[a-z']*(?:[ ,]|$))", lambda letter: letter[0].upper(), text)
