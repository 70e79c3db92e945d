"""Gaps, corrections and approvals in chat."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from bot.access.audiences import Access
from bot.access.views import Views
from bot.answering.approved import ApprovedAnswers, wordings_of
from bot.answering.feedback import Feedback
from bot.answering.wordings import Wording
from bot.commands.call import Call, Result
from bot.curation.approvals import Approvals, Edit
from bot.curation.gaps import GapFinder, gaps_markdown
from bot.i18n.catalogue import escape
from bot.messaging.messages import Post, Reply, session_key
from bot.messaging.platform import Platforms
from bot.messaging.wording import blockquote, bullets, button, excerpt
from rag.pages.plain import plain_text
from rag.text.wordlists import any_of, word_list
from storage.conversations import sessions, turns
from storage.conversations.tables import ANSWER_STATUSES, Turn
from storage.curation.tables import Approval
from storage.database import Database

_LISTED = 15
_APPROVE = any_of(word_list("approve_command", "en", "zh"))
_CORRECTION = any_of(word_list("correction_command", "en", "zh"))


async def gaps(finder: GapFinder, views: Views, call: Call) -> Result:
    return gaps_markdown(await finder.find(await views.of(call.address)), call.language)


def is_approval(text: str) -> bool:
    return bool(re.fullmatch(rf"\s*({_APPROVE})[\s.!。]*", text, re.IGNORECASE))


def correction_in(text: str) -> str | None:
    match = re.match(rf"\s*(?:{_CORRECTION})\s*[:：]\s*(\S.*)", text, re.IGNORECASE | re.DOTALL)
    return match[1] if match else None


async def correction(
    approvals: Approvals, database: Database, views: Views, access: Access, call: Call
) -> Result:
    """Anyone's `correction: ...`, for the answer that they last voted down, or else the last."""
    if not (asked := await _turns_here(database, call)):
        return call.say("approval.nothing") if call.incoming.addressed else []
    votes = await database.call(turns.votes, asked[-1].session_id, call.user)
    turn = next((each for each in asked[::-1] if votes.get(each.id) is False), asked[-1])
    # A private question goes to the editors only after its author has confirmed it.
    private = turn.private and not await access.is_editor(call.user)
    proposal = await approvals.propose(
        turn,
        await views.of(call.address),
        text=call.argument,
        author=call.user,
        state="unsent" if private else "proposed",
    )
    if private:
        markdown = call.say("approval.confirm", question=excerpt(proposal.question, 200))
        markdown += _follows(call, proposal.follows)
        return Reply(markdown=markdown, buttons=(button("propose", proposal.id, call.language),))
    return _offer(call, proposal)


async def share(feedback: Feedback, call: Call) -> Result:
    """A private follow-up is shared with the questions before it, so its asker sees them first."""
    turn_id, _, confirmed = call.argument.partition("-")
    turn = await feedback.readable_turn(call.user, turn_id)
    asked = Wording.of(turn)
    if turn.private and asked.follows and not (confirmed or turn.shared):
        markdown = call.say("share.confirm", question=asked.text) + _follows(call, asked.follows)
        return Reply(markdown=markdown, buttons=(button("share", f"{turn.id}-yes", call.language),))
    await feedback.share(call.user, turn.id)
    return call.say("shared")


async def propose(approvals: Approvals, call: Call) -> Result:
    await approvals.send_proposal(call.argument, call.user)
    return call.say("approval.sent")


async def nominate(
    approvals: Approvals, database: Database, views: Views, platforms: Platforms, call: Call
) -> Result:
    """An editor's `approve` in a thread: the last reply by a person, or else the bot's answer.
    Nothing is approved until the editor has confirmed the text."""
    if not (asked := await _turns_here(database, call)):
        return call.say("approval.nothing")
    platform = platforms[call.address.platform]
    earlier = await platform.earlier(call.incoming) if call.incoming.in_thread else []
    last = next((each for each in earlier[::-1] if each.typed and not is_approval(each.text)), None)
    text = author = None
    if last and last.text.strip() not in {turn.question for turn in asked}:
        text, author = correction_in(last.text) or last.text, f"{call.address.platform}:{last.user}"
    view = await views.of(call.address)
    return _offer(call, await approvals.propose(asked[-1], view, text=text, author=author))


async def approve(approvals: Approvals, views: Views, call: Call) -> Result:
    """The id may be followed by another wording, which a follow-up needs."""
    approval_id, _, wording = call.argument.partition(" ")
    view = await views.of(call.address)
    approval = await approvals.get(approval_id, view)
    kept = [] if approval.follows else wordings_of(approval)
    edit = Edit(call.user, wordings=[*kept, wording] if wording.strip() else None)
    approval = await approvals.approve(approval, edit, view, call.incoming.user_name or call.user)
    if readers := approvals.readers(approval):
        return call.say("approval.approved_for", sources=", ".join(readers))
    return call.say("approval.approved")


async def reject(approvals: Approvals, views: Views, call: Call) -> Result:
    await approvals.remove(call.argument, await views.of(call.address))
    return call.say("approval.removed")


async def manage(
    approved: ApprovedAnswers, approvals: Approvals, views: Views, call: Call
) -> Result:
    """`/wiki approved`, with `accept ID`, `accept ID WORDING` or `remove ID`."""
    verb, _, name = call.argument.partition(" ")
    if handler := {"accept": approve, "remove": reject}.get(verb.lower()):
        return await handler(approvals, views, replace(call, argument=name.strip()))
    rows = await asyncio.to_thread(approved.listing, await views.of(call.address))
    if not rows:
        return call.say("approval.none")
    rows.sort(key=lambda row: row[1] == "approved")
    lines = (
        f"`{each.id}` {call.say(f'approval.state.{state}')}: "
        f"**{escape(' → '.join(excerpt(text, 100) for text in [*each.follows, each.question]))}** "
        f"{escape(excerpt(plain_text(each.text), 400))}"
        for each, state in rows[:_LISTED]
    )
    return f"{bullets(lines)}\n\n{call.say('approval.how')}"


async def _turns_here(database: Database, call: Call) -> list[Turn]:
    session = await database.call(sessions.find, session_key(call.incoming))
    stored = await database.call(turns.of_session, session.id) if session else []
    return [turn for turn in stored if turn.status in ANSWER_STATUSES]


def _follows(call: Call, earlier: Sequence[str]) -> str:
    return f"\n\n{call.say('follows')}\n{bullets(map(escape, earlier))}" if earlier else ""


def _offer(call: Call, proposal: Approval) -> list[Post]:
    lead = call.say("approval.offer", question=excerpt(proposal.question, 200))
    markdown, names = f"{lead}\n\n{blockquote(proposal.text)}", ["approve", "reject"]
    if proposal.follows:
        markdown += _follows(call, proposal.follows)
        markdown += f"\n\n{call.say('approval.word_it', id=proposal.id)}"
        names.remove("approve")
    buttons = tuple(button(name, proposal.id, call.language) for name in names)
    reply = Reply(markdown=markdown, buttons=buttons)
    # Where it repeats the bot's answer, it is retracted with that answer.
    return [
        Post(
            address=call.address, reply=reply, turn_id=None if proposal.author else proposal.turn_id
        )
    ]
