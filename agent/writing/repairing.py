"""Asking a model to correct the sentences that failed review, and placing its corrections."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from agent.llm.messages import Message, clip
from agent.review.claims import Claim, split_claims
from agent.writing.draft import NO_ANSWER, Draft
from rag.text.words import content_stems, share

# Letters, since a number would look like a mark or a step.
_LABEL = re.compile(r"^[ *-]*(?:Sentence )?([A-Z])\**[:：.)]\**(?:[ \n]+|(?=[^ -~]))", re.M)


def repair_request(draft: Draft, budget: int) -> list[Message]:
    """The draft, and each failed sentence with its label, its marks and the reason."""
    faults = _labelled(draft)
    each = budget // (4 * len(faults))
    lines = []
    for label, place in faults.items():
        verdict = draft.verdicts[place]
        marks = "".join(f"[{mark}]" for mark in verdict.claim.marks)
        sentence = f"{label}: {clip(verdict.claim.written, each)} {marks}".rstrip()
        lines += [sentence, f"Problem: {clip(verdict.fault or '', each)}"]
    request = "\n".join(
        [
            "These sentences of your answer failed the check.",
            *lines,
            "Write each again after its letter, saying only what its passage says, with the "
            f"passage's number. Leave out any that no passage supports. If that is all of them, "
            f"reply only {NO_ANSWER}.",
        ]
    )
    return [
        {"role": "assistant", "content": clip(draft.text, budget // 3)},
        {"role": "user", "content": request},
    ]


def corrections(draft: Draft, reply: str, *, cut_short: bool = False) -> dict[int, list[Claim]]:
    """By the place of the sentence that they correct. One without a label goes to the failed
    sentence that is most like it, unless it only repeats another part of the draft."""
    faults = _labelled(draft)
    start, *rest = _LABEL.split(reply)
    parts = [("", start), *zip(rest[::2], rest[1::2], strict=True)]
    stems = {place: content_stems(v.content.text) for place, v in enumerate(draft.verdicts)}
    others = [own for place, own in stems.items() if place not in faults.values()]
    found: dict[int, list[Claim]] = {}
    for number, (label, text) in enumerate(parts, 1):
        for claim in split_claims(text, finished=not cut_short or number < len(parts)):
            own = content_stems(claim.written)
            if own in others or NO_ANSWER in claim.written or claim.written.startswith("Problem:"):
                continue
            if label in faults:
                found.setdefault(faults[label], []).append(claim)
            elif alike := _of_its_kind(claim, draft, faults):
                place = max(alike, key=lambda p: (share(stems[p], own), p not in found))
                found.setdefault(place, []).append(claim)
    return found


def _labelled(draft: Draft) -> dict[str, int]:
    return dict(zip(ascii_uppercase, draft.repairable, strict=False))


def _of_its_kind(claim: Claim, draft: Draft, faults: Mapping[str, int]) -> Sequence[int]:
    """So that "Here is the correction:" does not stand in for a sentence."""
    introduces = claim.kind == "lead-in"
    return [p for p in faults.values() if (draft.verdicts[p].claim.kind == "lead-in") == introduces]
