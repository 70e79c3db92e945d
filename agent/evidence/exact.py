"""Checks on what is exact in a question, which the models overlook: codes and names."""

import re
from collections.abc import Sequence

from agent.evidence.signals import Asked
from rag.library import Hit, View
from rag.text.terms import terms

_LONG_QUESTION = 10  # terms; a longer question may mention a code or a name in passing
_MUCH = 0.5
_IDENTIFIER = re.compile(r"(?<![\w.-])(?:[A-Za-z]+[_-]?\d{3,}\w*|v?\d+\.\d+\.\d+)", re.ASCII)
_WORD = re.compile(r"(?<![\w'’])[A-Za-z]{3,}(?![\w'’])")
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")


def lacks_identifier(asked: Asked, hits: Sequence[Hit]) -> bool:
    """Whether the question is about a code or version that no hit has. The models take ERR_4012
    for ERR_4021."""
    wanted = {terms(name)[0] for name in _IDENTIFIER.findall(_if_short(asked))}
    return bool(wanted) and all(wanted.isdisjoint(terms(hit.text)) for hit in hits)


def is_new_to_wiki(asked: Asked, view: View) -> bool:
    """Whether much of the question is in words that no page has. The subject of a follow-up still
    finds the last answer, and the models take that for an answer to "does it have a sauna?"."""
    return asked.share([term for term in asked.weights if not view.has_term(term)]) > _MUCH


def lacks_name(names: set[str], hit: Hit, view: View) -> bool:
    """Whether the question names something that the hit's page never does. Asked about Madrid,
    the models take Berlin's rate."""
    if not (names := names - set(terms(hit.text))):
        return False
    chunks = view.chunks(hit.source, hit.info.path)
    page = " ".join([*hit.info.aliases, *(chunk.embedding_text("") for chunk in chunks)])
    return not names.issubset(terms(page))


def names_in(asked: Asked, view: View) -> set[str]:
    """Well-known names however they are typed, and capitalised words that are new to the wiki.
    Only in English: German capitalises every noun."""
    if view.language != "english" or view.keywords_only or not (reader := view.reader()):
        return set()
    text = _if_short(asked)
    known = [word for word in _WORD.findall(text) if reader.is_name(word)]
    capitalised = terms(" ".join(_CAPITALISED.findall(text)))
    return {*terms(" ".join(known)), *(term for term in capitalised if not view.has_term(term))}


def _if_short(asked: Asked) -> str:
    return asked.own[:300] if len({*terms(asked.own)}) <= _LONG_QUESTION else ""
