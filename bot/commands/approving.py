"""Gaps, corrections and approvals in chat."""

import asyncio
from dataclasses import replace

from bot import approved
from bot.catalogue import escape
from bot.commands.call import Call, Result
from bot.gaps import find_gaps, gaps_markdown
from bot.messages import Reply
from bot.threads import session_key
from bot.wording import blockquote, bullets, button, excerpt
from rag.parsing.plain import plain_text
from storage import sessions, turns
from storage.approval_tables import Approval
from storage.conversation_tables import Turn

_LISTED = 15


async def gaps(call: Call) -> Result:
    return gaps_markdown(await find_gaps(call.services, await call.view()), call.language)


async def correction(call: Call) -> Result:
    """Anyone's `correction: ...` under an answer."""
    if not (asked := await _turns_here(call)):
        return call.say("approval.nothing")
    proposal = await approved.propose(
        call.services, asked[-1], text=call.argument, author=call.user
    )
    if asked[-1].private and not await call.services.access.is_admin(call.user):
        return call.say("approval.sent")
    return _offer(call, proposal)


async def nominate(call: Call) -> Result:
    """An admin's `approve` in a thread: the last reply by a person, or else the bot's answer.
    Nothing is approved until the admin has seen which."""
    if not (asked := await _turns_here(call)):
        return call.say("approval.nothing")
    platform = call.services.platforms[call.address.platform]
    last = (await platform.earlier(call.incoming))[-1:] if call.incoming.in_thread else []
    if last and last[0].text.strip() not in {turn.question for turn in asked}:
        author = f"{call.address.platform}:{last[0].user}"
        proposal = await approved.propose(
            call.services, asked[-1], text=last[0].text, author=author
        )
    else:
        proposal = await approved.propose(call.services, asked[-1])
    return _offer(call, proposal)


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


def _offer(call: Call, proposal: Approval) -> Reply:
    lead = call.say("approval.offer", question=excerpt(proposal.question, 200))
    buttons = tuple(button(name, proposal.id, call.language) for name in ("approve", "reject"))
    return Reply(markdown=f"{lead}\n\n{blockquote(proposal.text)}", buttons=buttons)
