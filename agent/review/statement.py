"""Checking one statement: choosing its passages, the exact checks, and then the judge."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from agent.evidence.passage import Passage, Unit
from agent.review.asides import PAGE_WORDS
from agent.review.figures import (
    changed_bound,
    figure_of_another_row,
    figures_in,
    has_rival,
    subject_of,
    unknown_figures,
    without_askers_figures,
)
from agent.review.judging import Judging
from agent.review.names import adopted_name, swaps_group, unknown_names
from agent.review.signals import is_negative, unexplained, word_signals
from agent.review.support import as_prose, find_support, window
from agent.review.verdict import PENDING, UNSUPPORTED, Aside
from rag.text.language import guess_language
from rag.text.words import content_stems, share

_SILENT = 0.5  # a passage with less than this share of a sentence's words does not speak of it
_PARALLEL = 0.75  # a passage with this share says the same of something else
_NEARBY = 200  # characters round a sentence in which it may be said whom it is for
_SNIPPET = 600  # characters shown when shared words do not tell where a sentence comes from


@dataclass(frozen=True)
class Setting:
    """What a sentence is checked against, and by what."""

    passages: Mapping[int, Passage]
    question: str
    judging: Judging | None  # None leaves the decision to the language model
    asks_model: bool  # even about a copied sentence
    team_names: Callable[[], Sequence[str]]
    is_uncited: bool

    @property
    def all(self) -> list[Passage]:
        return list(self.passages.values())

    def cited(self, marks: Iterable[int]) -> list[Passage]:
        """With the other passages of their sections, since an answer cites a section."""
        named = [self.passages[mark] for mark in marks if mark in self.passages]
        places = {passage.place for passage in named}
        return list(dict.fromkeys([*named, *(p for p in self.all if p.place in places)]))


@dataclass(frozen=True)
class Finding:
    fault: str | None = None
    support: tuple[Unit, ...] = ()
    aside: Aside | None = None


def is_english(text: str, passages: Sequence[Passage], question: str = "") -> bool:
    """The scorers were fitted on English, so the judge checks no other language. A sentence that
    is too short to tell is taken to be in the language of the question."""
    own = guess_language(text) or guess_language(question)
    return {own, *(guess_language(each.text) for each in passages)} <= {"en", None}


def combine(findings: Sequence[Finding]) -> Finding:
    faults = sorted(filter(None, (each.fault for each in findings)), key=PENDING.__eq__)
    support = dict.fromkeys(unit for each in findings for unit in each.support)
    aside = next((each.aside for each in findings if each.aside), None)
    return Finding(faults[0] if faults else None, tuple(support), aside)


def check_statement(text: str, marks: Sequence[int], setting: Setting) -> Finding:
    """A mark moves only if the cited passage is silent, and never past one that disagrees."""
    stems = content_stems(text)
    cited = setting.cited(marks)
    found = list(dict.fromkeys(unit.passage for unit in find_support(stems, setting.all)))
    # A result is often cited by the passage that gave its operands.
    computed = [each for each in setting.all if each.vocabulary and _gives_result(text, each)]
    if not cited:
        if not found:
            return Finding("it cites no passage")
        return _check_against(text, list(dict.fromkeys(found + computed)), setting)
    finding = _check_against(text, cited, setting)
    if finding.fault in (None, PENDING):
        return finding
    if computed and unknown_figures(text, cited):
        return _check_against(text, list(dict.fromkeys(cited + computed)), setting)
    if found and found[0] not in cited and _is_silent(text, cited):
        elsewhere = _check_against(text, found[:1], setting)
        return elsewhere if elsewhere.fault in (None, PENDING) else finding
    return finding


def _check_against(text: str, passages: Sequence[Passage], setting: Setting) -> Finding:
    stems = content_stems(text)
    support = find_support(stems, passages)
    known = " ; ".join([*(f"{each.heading} ; {each.text}" for each in passages), setting.question])
    if unknown_names(text, known):
        known = " ; ".join([known, *setting.team_names()])
    if fault := _exact_fault(text, support, passages, known, setting):
        return Finding(fault)
    if support and not setting.asks_model:
        if _is_copied(text, support[0]):
            return Finding(None, (support[0],))
        if results := _reported_results(text, passages, known):
            return Finding(None, tuple(dict.fromkeys([*support, *results])))
    if not (setting.judging and is_english(text, passages, setting.question)):
        return Finding(PENDING, _likely_support(stems, support, passages))
    judging = setting.judging
    if not judging.entailment and (new := stems - content_stems(known) - PAGE_WORDS):
        return Finding(f"a word is not in the passage: {min(new)}")
    if (name := adopted_name(text, support, judging.judge)) and name not in setting.team_names():
        return Finding(f"the passage gives this figure for another name: {name}")
    read = [each for each in passages if any(unit.passage is each for unit in support)]
    text = without_askers_figures(text, passages, setting.question)
    signals = word_signals(text, support, known, setting.question)
    signals["uncited"] = unexplained(text, known, setting.all) if setting.is_uncited else 0
    if judging.chance(text, support, read or passages, signals) < 0.5:
        return Finding(UNSUPPORTED)
    return Finding(None, tuple(support or window([], passages, _SNIPPET)))


def _exact_fault(
    text: str, support: Sequence[Unit], passages: Sequence[Passage], known: str, setting: Setting
) -> str | None:
    if unknown := unknown_figures(text, passages, setting.question):
        return f"a figure is not in the passage: {', '.join(unknown[:3])}"
    # German capitalises every noun, and a translation respells names.
    if is_english(text, passages, setting.question) and (unknown := unknown_names(text, known)):
        return f"a name is not in the passage: {', '.join(unknown[:3])}"
    nearby = as_prose(window(support, passages, _NEARBY))
    if support and swaps_group(text, support[0].statement, nearby):
        return "the passage says this of other people"
    if _is_for_another_case(text, passages, setting):
        return "its passage is about another case than the question"
    sums = [each for each in passages if each.vocabulary and " = " in each.text]
    if sums and not any(_gives_result(text, each) for each in sums):
        return "it does not give the calculator's result"
    if figure := changed_bound(text, " ".join(unit.statement for unit in support)):
        return f"it changes whether a figure is a minimum or a maximum: {figure}"
    if figure := figure_of_another_row(text, passages):
        return f"the passage gives a figure for something else: {figure}"
    return None


def _likely_support(
    stems: set[str], support: Sequence[Unit], passages: Sequence[Passage]
) -> tuple[Unit, ...]:
    """For a sentence that may be a translation. The language model is shown the passages of the
    support, so each section that is cited has a part in it."""
    is_placed = share(stems, {stem for unit in support for stem in unit.stems}) >= _SILENT
    units = support if is_placed else window(support, passages, _SNIPPET)
    used = {unit.passage.place for unit in units}
    return (*units, *(u for each in passages if each.place not in used for u in each.units[:1]))


def _is_copied(text: str, unit: Unit) -> bool:
    """Whether it is a whole sentence of the page, which no heading or lead-in turns round."""
    above = unit.statement.removesuffix(unit.text) + unit.passage.heading.rpartition(" > ")[2]
    if unit.kind == "code" or is_negative(unit.passage.heading.rpartition(" > ")[2]):
        return False
    if _bare(text) == _bare(unit.statement) and unit.statement != unit.text:
        return True
    is_sentence = unit.text.rstrip().endswith((".", "。", "!", "！", "；"))
    return is_sentence and _bare(text) == _bare(unit.text) and not is_negative(above)


def _bare(text: str) -> str:
    return re.sub(r"[\s:：]", "", text.replace("’", "'").lower()).rstrip(".。!！；")


def _gives_result(text: str, passage: Passage) -> bool:
    result = figures_in(passage.text.rpartition(" = ")[2])
    return not {each.value for each in result}.isdisjoint(each.value for each in figures_in(text))


def _reported_results(text: str, passages: Sequence[Passage], known: str) -> list[Unit]:
    """The results of the calculator or the clock that the sentence gives, if it adds no word of
    its own. The judge cannot do arithmetic."""
    computed = [each for each in passages if each.vocabulary]
    allowed = " ".join([known, *(each.vocabulary for each in computed)])
    if is_negative(text) or not content_stems(text) - PAGE_WORDS <= content_stems(allowed):
        return []
    reported = [each for each in computed if " = " not in each.text or _gives_result(text, each)]
    return [unit for each in reported for unit in each.units]


def _is_silent(text: str, cited: Sequence[Passage]) -> bool:
    stems = content_stems(text)
    support = find_support(stems, cited)
    spoken = {
        stem for unit in support[:1] for stem in unit.stems | content_stems(unit.passage.heading)
    }
    has_other_figure = any(has_rival(text, unit.statement) for unit in support)
    return share(subject_of(text), spoken) < _SILENT and not has_other_figure


def _is_for_another_case(text: str, passages: Sequence[Passage], setting: Setting) -> bool:
    """Whether it gives Lisbon's figure without naming Lisbon, when the question names Berlin and
    Berlin's passage says the same with another figure."""
    asked, subject = content_stems(setting.question), subject_of(text)
    headings = content_stems(" ".join(each.heading for each in passages))
    own = headings | content_stems(" ".join(each.text for each in passages))
    for other in setting.all:
        theirs = content_stems(other.heading)
        if (asked & theirs) - own and not (headings - theirs) & (asked | subject):
            for unit in find_support(subject, [other])[:1]:
                is_parallel = share(subject, unit.stems | theirs) >= _PARALLEL
                if is_parallel and has_rival(text, unit.statement):
                    return True
    return False
