"""Gaps, corrections and approvals in chat."""

import asyncio
import re
from dataclasses import replace

from bot.access.audiences import Access
from bot.access.views import Views
from bot.answering.approved import ApprovedAnswers
from bot.commands.call import Call, Result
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
    approved: ApprovedAnswers, database: Database, access: Access, call: Call
) -> Result:
    """Anyone's `correction: ...`, for the answer that they last voted down, or else the last."""
    if not (asked := await _turns_here(database, call)):
        return call.say("approval.nothing") if call.incoming.addressed else []
    votes = await database.call(turns.votes, asked[-1].session_id, call.user)
    turn = next((each for each in asked[::-1] if votes.get(each.id) is False), asked[-1])
    # A private question goes to the admins only after its author has confirmed it.
    private = turn.private and not await access.is_admin(call.user)
    proposal = await approved.propose(
        turn,
        text=call.argument,
        author=call.user,
        state="unsent" if private else "proposed",
    )
    if private:
        markdown = call.say("approval.confirm", question=excerpt(proposal.question, 200))
        return Reply(markdown=markdown, buttons=(button("propose", proposal.id, call.language),))
    return _offer(call, proposal)


async def propose(approved: ApprovedAnswers, call: Call) -> Result:
    await approved.send_proposal(call.argument, call.user)
    return call.say("approval.sent")


async def nominate(
    approved: ApprovedAnswers, database: Database, platforms: Platforms, call: Call
) -> Result:
    """An admin's `approve` in a thread: the last reply by a person, or else the bot's answer.
    Nothing is approved until the admin has confirmed the text."""
    if not (asked := await _turns_here(database, call)):
        return call.say("approval.nothing")
    platform = platforms[call.address.platform]
    earlier = await platform.earlier(call.incoming) if call.incoming.in_thread else []
    last = next((each for each in earlier[::-1] if each.typed and not is_approval(each.text)), None)
    text = author = None
    if last and last.text.strip() not in {turn.question for turn in asked}:
        text, author = correction_in(last.text) or last.text, f"{call.address.platform}:{last.user}"
    return _offer(call, await approved.propose(asked[-1], text=text, author=author))


async def approve(approved: ApprovedAnswers, views: Views, call: Call) -> Result:
    view = await views.of(call.address)
    await approved.approve(call.argument, view, call.incoming.user_name or call.user)
    return call.say("approval.approved")


async def reject(approved: ApprovedAnswers, views: Views, call: Call) -> Result:
    await approved.remove(call.argument, await views.of(call.address))
    return call.say("approval.removed")


async def manage(approved: ApprovedAnswers, views: Views, call: Call) -> Result:
    """`/wiki approved`, with `accept ID` or `remove ID`."""
    verb, _, name = call.argument.partition(" ")
    if handler := {"accept": approve, "remove": reject}.get(verb.lower()):
        return await handler(approved, views, replace(call, argument=name.strip()))
    rows = await asyncio.to_thread(approved.listing, await views.of(call.address))
    if not rows:
        return call.say("approval.none")
    rows.sort(key=lambda row: row[1] == "approved")
    lines = (
        f"`{each.id}` {call.say(f'approval.state.{state}')}: "
        f"**{escape(excerpt(each.question, 100))}** {escape(excerpt(plain_text(each.text), 400))}"
        for each, state in rows[:_LISTED]
    )
    return f"{bullets(lines)}\n\n{call.say('approval.how')}"


async def _turns_here(database: Database, call: Call) -> list[Turn]:
    session = await database.call(sessions.find, session_key(call.incoming))
    stored = await database.call(turns.of_session, session.id) if session else []
    return [turn for turn in stored if turn.status in ANSWER_STATUSES]


def _offer(call: Call, proposal: Approval) -> list[Post]:
    lead = call.say("approval.offer", question=excerpt(proposal.question, 200))
    buttons = tuple(button(name, proposal.id, call.language) for name in ("approve", "reject"))
    reply = Reply(markdown=f"{lead}\n\n{blockquote(proposal.text)}", buttons=buttons)
    # Where it repeats the bot's answer, it is retracted with that answer.
    return [
        Post(
            address=call.address, reply=reply, turn_id=None if proposal.author else proposal.turn_id
        )
    ]
