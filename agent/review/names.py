"""Checking that the names in a sentence are in its passages."""

import re
from collections import Counter
from collections.abc import Sequence

from agent.evidence.passage import Unit
from agent.review.figures import figures_in
from rag.library import View
from rag.models.judge import Judge
from rag.text.wordlists import word_list
from rag.text.words import FUNCTION_WORDS, content_stems, stems, words

# A capital within a sentence, or within a word.
_NAME = re.compile(r"(?<=[A-Za-z\d,] )[A-Z][A-Za-z]+|(?<![A-Za-z])[A-Za-z][a-z]*[A-Z][A-Za-z]*")
_DEMONYM = re.compile(r"(?<=\w{4})(?:ian|an|ese|ia|a|y)$")  # Canada and Canadian are one name
_SAMPLED_PAGES = 100
_FEWEST_PAGES = 5
_LEAST_SHARE = 0.3  # of the pages
_NEARLY = 0.75  # of the pages that have the most common name


def names_in(text: str) -> list[str]:
    found = dict.fromkeys(_NAME.findall(text))
    return [name for name in found if name.isupper() or name.lower() not in FUNCTION_WORDS]


def unknown_names(text: str, evidence: str) -> list[str]:
    """An acronym counts as known if the evidence spells it out, and the other way round."""
    known = words(evidence)
    initials = "".join(word[0] for word in known if word not in FUNCTION_WORDS)
    for phrase in re.findall(r"[A-Z][a-z]+(?: [A-Z][a-z]+)+", text):
        if "".join(word[0] for word in phrase.split()) in names_in(evidence):
            known += words(phrase)
    known_stems = set(stems(known)) | {_DEMONYM.sub("", word) for word in known}
    return [
        name
        for name in names_in(text)
        if not set(stems(words(name))) <= known_stems
        and _DEMONYM.sub("", name.lower()) not in known_stems
        and not (name.isupper() and len(name) > 2 and name.lower() in initials)
    ]


def adopted_name(text: str, support: Sequence[Unit], judge: Judge) -> str | None:
    """The asker's Madrid, in a sentence that gives the figure of Berlin. The judge misses that."""
    if not (support and figures_in(text)):
        return None
    passage = support[0].passage

    def well_known(some: str, besides: str) -> list[str]:
        capitalised = re.findall(r"\b[A-Z][a-z]{2,}\b", some)
        return [w for w in capitalised if w.lower() not in words(besides) and judge.is_name(w)]

    evidence = f"{passage.heading} {passage.text}"
    adopted = [*unknown_names(text, evidence), *well_known(text, evidence)]
    has_rival_name = well_known(f"{passage.heading} {support[0].statement}", text)
    return adopted[0] if adopted and has_rival_name else None


def swaps_group(text: str, source: str, evidence: str) -> bool:
    """Whether it gives the source's rule for one group of people to a group that the evidence
    never mentions. The models take interns for contractors."""
    own, theirs, known = (_groups(each) for each in (text, source, evidence))
    return bool(own - known and theirs - own)


def _groups(text: str) -> set[str]:
    found = content_stems(text)
    return {group for group in word_list("groups", "en") if found & content_stems(group)}


def team_names(view: View) -> list[str]:
    """What the wiki calls those whom its pages call "we"."""
    pages = view.pages()
    return most_common_names(
        [
            " ".join(chunk.text for chunk in view.chunks(source, info.path)[:8])
            for source, info in pages[:: 1 + len(pages) // _SAMPLED_PAGES]
        ]
    )


def most_common_names(pages: Sequence[str]) -> list[str]:
    """The name that is on most pages, if any is on many, and those that are nearly as common."""
    counts = Counter(name for page in pages for name in names_in(page))
    most = max(counts.values(), default=0)
    least = max(_FEWEST_PAGES, _LEAST_SHARE * len(pages), _NEARLY * most)
    return [name for name, count in counts.items() if count >= least]
