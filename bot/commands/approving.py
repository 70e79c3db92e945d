"""Gaps, corrections and approvals in chat."""

import asyncio
import re
from dataclasses import replace

from bot.answering import approved
from bot.chat.threads import session_key
from bot.commands.call import Call, Result
from bot.curation.gaps import find_gaps, gaps_markdown
from bot.i18n.catalogue import escape
from bot.messaging.messages import Post, Reply
from bot.messaging.wording import blockquote, bullets, button, excerpt
from rag.pages.plain import plain_text
from storage.conversations import sessions, turns
from storage.conversations.tables import Turn
from storage.curation.tables import Approval

_LISTED = 15


async def gaps(call: Call) -> Result:
    return gaps_markdown(await find_gaps(call.services, await call.view()), call.language)


def is_approval(text: str) -> bool:
    return bool(re.fullmatch(r"\s*(approve( this)?|批准)[\s.!。]*", text, re.IGNORECASE))


def correction_in(text: str) -> str | None:
    match = re.match(r"\s*(?:correction|更正)\s*[:：]\s*(\S.*)", text, re.IGNORECASE | re.DOTALL)
    return match[1] if match else None


async def correction(call: Call) -> Result:
    """Anyone's `correction: ...`, for the answer that they last voted down, or else the last."""
    if not (asked := await _turns_here(call)):
        return call.say("approval.nothing") if call.incoming.addressed else []
    votes = await call.services.database.call(turns.votes, asked[-1].session_id, call.user)
    turn = next((each for each in asked[::-1] if votes.get(each.id) is False), asked[-1])
    # A private question goes to the admins only once its author has seen which.
    private = turn.private and not await call.services.access.is_admin(call.user)
    proposal = await approved.propose(
        call.services,
        turn,
        text=call.argument,
        author=call.user,
        state="unsent" if private else "proposed",
    )
    if private:
        markdown = call.say("approval.confirm", question=excerpt(proposal.question, 200))
        return Reply(markdown=markdown, buttons=(button("propose", proposal.id, call.language),))
    return _offer(call, proposal)


async def propose(call: Call) -> Result:
    await approved.send_proposal(call.services, call.argument, call.user)
    return call.say("approval.sent")


async def nominate(call: Call) -> Result:
    """An admin's `approve` in a thread: the last reply by a person, or else the bot's answer.
    Nothing is approved until the admin has seen which."""
    if not (asked := await _turns_here(call)):
        return call.say("approval.nothing")
    platform = call.services.platforms[call.address.platform]
    earlier = await platform.earlier(call.incoming) if call.incoming.in_thread else []
    last = next((each for each in earlier[::-1] if not is_approval(each.text)), None)
    text = author = None
    if last and last.text.strip() not in {turn.question for turn in asked}:
        text, author = correction_in(last.text) or last.text, f"{call.address.platform}:{last.user}"
    return _offer(call, await approved.propose(call.services, asked[-1], text=text, author=author))


async def approve(call: Call) -> Result:
    view = await call.view()
    await approved.approve(call.services, call.argument, view, call.incoming.user_name or call.user)
    return call.say("approval.approved")


async def reject(call: Call) -> Result:
    await approved.remove(call.services, call.argument, await call.view())
    return call.say("approval.removed")


async def manage(call: Call) -> Result:
    """`/wiki approved`, with `accept ID` or `remove ID`."""
    verb, _, name = call.argument.partition(" ")
    if handler := {"accept": approve, "remove": reject}.get(verb.lower()):
        return await handler(replace(call, argument=name.strip()))
    rows = await asyncio.to_thread(approved.listing, call.services, await call.view())
    if not rows:
        return call.say("approval.none")
    rows.sort(key=lambda row: row[1] == "approved")
    lines = (
        f"`{each.id}` {call.say(f'approval.state.{state}')}: "
        f"**{escape(excerpt(each.question, 100))}** {escape(excerpt(plain_text(each.text), 400))}"
        for each, state in rows[:_LISTED]
    )
    return f"{bullets(lines)}\n\n{call.say('approval.how')}"


async def _turns_here(call: Call) -> list[Turn]:
    session = await call.services.database.call(sessions.find, session_key(call.incoming))
    stored = await call.services.database.call(turns.of_session, session.id) if session else []
    return [turn for turn in stored if turn.status in ("answered", "abstained")]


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
