"""Finds problems in the wiki for an editor to fix. It needs no model, and reads only the view."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from agent.curator.drafting.draft import is_draft_page
from agent.curator.lint.conflicts import conflicts
from agent.curator.lint.duplicates import duplicates
from agent.curator.lint.findings import Document, Finding
from agent.curator.lint.links import link_findings
from rag.library import View
from rag.safety.screening import is_suspicious
from rag.text.sentences import sentence_ranges

__all__ = ["Finding", "lint"]

_MUCH_CITED = 3
_REPEAT_DISCOUNT = 0.93  # so that one kind of finding does not crowd out the others


def lint(view: View, citations: Mapping[tuple[str, str], int], *, stale_days: int) -> list[Finding]:
    """The most useful first. `citations` counts recent answers by the page that they cited."""
    documents = [
        Document(source, info, view.chunks(source, info.path))
        for source, info in view.pages()
        if not is_draft_page(source, info.path)  # it repeats its sources by design
    ]
    documents.sort(key=lambda document: document.key)
    return _rank(
        [
            *_suspicious(documents),
            *conflicts(documents, view),
            *link_findings(documents),
            *duplicates(documents),
            *_stale(documents, citations, stale_days),
        ]
    )


def _suspicious(documents: Sequence[Document]) -> Iterator[Finding]:
    for document in documents:
        for chunk in document.chunks:
            text = f"{chunk.heading_path(document.info.title)}\n{chunk.text}"
            if is_suspicious(text):
                sentences = (text[start:end].strip() for start, end in sentence_ranges(text))
                quote = next(filter(is_suspicious, sentences), chunk.text[:300])
                yield Finding(kind="suspicious", places=(document.place(chunk, quote),), weight=2)


def _stale(
    documents: Sequence[Document], citations: Mapping[tuple[str, str], int], stale_days: int
) -> Iterator[Finding]:
    for document in documents:
        count, modified_at = citations.get(document.key, 0), document.info.modified_at
        if count < _MUCH_CITED or modified_at is None:
            continue
        if (days := int((time.time() - modified_at) / 86_400)) >= stale_days:
            yield Finding(
                kind="stale",
                places=(document.place(),),
                facts={"citations": count, "days": days},
                weight=count / (count + _MUCH_CITED),
            )


def _rank(findings: Sequence[Finding]) -> list[Finding]:
    earlier: Counter[str] = Counter()
    scored = []
    for finding in sorted(findings, key=lambda finding: -finding.weight):
        discount = max(0.5, _REPEAT_DISCOUNT ** earlier[finding.kind])
        scored.append((finding.weight * discount, finding))
        earlier[finding.kind] += 1
    return [finding for _, finding in sorted(scored, key=lambda pair: -pair[0])]
