"""The buttons under an answer. A button's action holds all its state, so it survives a restart."""

import asyncio

from agent.conversation.memory import Memory
from bot.access.stored_answers import reread
from bot.access.views import Views
from bot.answering import facts
from bot.answering.feedback import Feedback
from bot.answering.handover import Handover, preview
from bot.answering.rest_of_quote import rest_of_quote
from bot.answering.tool_calls import ToolCalls
from bot.commands.call import Call, Result
from bot.i18n import catalogue
from bot.i18n.catalogue import escape
from bot.messaging.messages import Address, Post, Reply
from bot.messaging.refusals import RefusedError
from bot.messaging.wording import button, link, rest_button, short_hash
from storage.conversations.tables import OFFERS_FACT

_LONGEST_SECTION = 6000


async def helpful(feedback: Feedback, call: Call) -> Result:
    await feedback.vote(call.user, call.argument, helpful=True)
    return call.say("voted.up")


async def not_helpful(feedback: Feedback, call: Call) -> Result:
    turn = await feedback.vote(call.user, call.argument, helpful=False)
    if turn.private and not turn.shared:
        offer = button("share", turn.id, call.language)
        return Reply(markdown=call.say("voted.down"), buttons=(offer,))
    return call.say("voted.down")


async def person(handover: Handover, feedback: Feedback, call: Call) -> Result:
    turn = await feedback.readable_turn(call.user, call.argument)
    if not await handover.helpers(Address.model_validate(turn.address)):
        return call.say("person.nobody")
    if turn.private:
        offer = button("pass_on", turn.id, call.language)
        return Reply(markdown=preview(turn.user, turn.query, turn.language), buttons=(offer,))
    await handover.mention(turn, call.language)
    return call.say("person.told")


async def pass_on(handover: Handover, feedback: Feedback, call: Call) -> Result:
    turn = await feedback.readable_turn(call.user, call.argument)
    if not turn.private:
        raise RefusedError("gone")
    return Reply(
        markdown=call.say("person.sent" if await handover.pass_on(turn) else "person.nobody")
    )


async def keep(memory: Memory, feedback: Feedback, call: Call) -> Result:
    turn = await feedback.readable_turn(call.user, call.argument)
    if not (fact := turn.answer.get(OFFERS_FACT)):
        raise RefusedError("gone")
    return Reply(
        markdown=await asyncio.to_thread(facts.remember, memory, call.user, fact, call.language)
    )


async def forget_fact(memory: Memory, call: Call) -> Result:
    return await asyncio.to_thread(facts.forget, memory, call.user, call.argument, call.language)


async def show(views: Views, call: Call) -> Result:
    view = await views.of(call.address)
    page_hash, section_hash, *_ = *call.argument.split("-"), ""
    for source, info in view.pages():
        if short_hash(source, info.path) == page_hash:
            page = await asyncio.to_thread(view.page, source, info.path)
            for section in page.sections if page else ():
                name = " > ".join(section.headings)
                if short_hash(name) == section_hash and section.blocks:
                    heading = escape(" › ".join([info.title, *section.headings]))
                    text = "\n\n".join(block.markdown for block in section.blocks)
                    if len(text) > _LONGEST_SECTION:
                        text = text[:_LONGEST_SECTION] + "…"
                    return Reply(markdown=f"**{heading}**\n\n{text}")
    raise RefusedError("gone")


async def rest(views: Views, feedback: Feedback, call: Call) -> Result:
    turn_id, n, number, version, *_ = *call.argument.split("-"), "", "", ""
    view = await views.of(call.address)
    answer = reread(await feedback.readable_turn(call.user, turn_id), view)
    source = next((each for each in answer.sources if str(each.n) == n), None)
    if not source or not (portions := await asyncio.to_thread(rest_of_quote, source, view)):
        raise RefusedError("gone")
    # If the page has changed between two presses, start again, so that no line is skipped.
    current = short_hash(*portions)[:6]
    done = int(number) if version == current and number.isdecimal() else 0
    parts = [
        catalogue.text("rest.of", call.language, place=link(source)),
        *portions[done : done + 1],
    ]
    buttons = []
    if done + 1 < len(portions):
        parts.append(call.say("rest.more", number=done + 1, count=len(portions)))
        buttons.append(rest_button(answer, source, call.language, f"{done + 1}-{current}"))
    reply = Reply(markdown="\n\n".join(parts), buttons=(*buttons,))
    # With the answer's id it is checked again on delivery, and retracted with the answer.
    return [Post(address=call.address, reply=reply, turn_id=turn_id)]


async def allow(tool_calls: ToolCalls, call: Call) -> Result:
    await tool_calls.allow(call.argument)
    return call.say("call.allowed")
