"""The one rule for "may this audience see this stored thing?".

Stored text is checked whenever it is read, since access can be taken away after it was stored.
`is_visible` is the rule, and the `of_` functions say what each kind of stored thing was made from.
Whether a private conversation may be read by anyone but its user is a separate, earlier check.
"""

from dataclasses import dataclass

from agent.answer import Answer
from agent.curator.drafting.draft import Draft
from bot.messaging.citations import wiki_sources
from rag.library import View
from storage.conversations.tables import Turn
from storage.curation.tables import Approval

APPROVAL_NEEDS = "approval_needs"  # the key in `Turn.answer` for a copy of `Approval.needs`


@dataclass(frozen=True)
class Provenance:
    """What a stored text may reveal."""

    pages: frozenset[tuple[str, str]] = frozenset()  # the source and path of each page behind it
    # Restricted sources that were open where a person wrote it, since people repeat what they read.
    sources: frozenset[str] = frozenset()

    def ignoring_pages(self) -> "Provenance":
        """Requires access to the pages' sources, but not that the pages still exist."""
        return Provenance(sources=self.sources | {source for source, _ in self.pages})


def is_visible(provenance: Provenance, view: View) -> bool:
    return provenance.sources <= view.audience.sources and all(
        view.info(source, path) for source, path in provenance.pages
    )


def of_answer(turn: Turn) -> Provenance:
    answer = Answer.model_validate(turn.answer)
    cited = frozenset((each.source, each.path) for each in wiki_sources(answer.sources))
    if answer.mode != "approved":
        return Provenance(cited)
    # An approved correction cites nothing, but `consulted` holds the pages behind the approval.
    # Older turns have no copy of its `needs`, so those of the conversation are used.
    needs = turn.answer.get(APPROVAL_NEEDS, [] if answer.sources else turn.needs)
    return Provenance(cited | _consulted(turn), frozenset(needs))


def of_trace(turn: Turn) -> Provenance:
    """A trace also names pages that were retrieved but not cited."""
    answer = of_answer(turn)
    return Provenance(answer.pages | _consulted(turn), answer.sources)


def of_question(turn: Turn) -> Provenance:
    """A private question that its author shared is open to every editor."""
    return Provenance() if turn.private and turn.shared else of_tool_call(turn)


def of_tool_call(turn: Turn) -> Provenance:
    """The call that a turn waits to make. Sharing the question does not share its arguments."""
    return Provenance(sources=frozenset(turn.needs))


def of_approval(approval: Approval) -> Provenance:
    pages = frozenset((source, path) for source, path, _ in approval.rests_on)
    return Provenance(pages, frozenset(approval.needs))


def of_draft(draft: Draft) -> Provenance:
    return Provenance(frozenset(draft.rests_on))


def _consulted(turn: Turn) -> frozenset[tuple[str, str]]:
    return frozenset((source, path) for source, path in turn.consulted)
