"""The buttons under an answer. A button's action holds all its state, so it survives a restart."""

import asyncio

from bot.access.views import Views
from bot.answering.feedback import Feedback
from bot.answering.tool_calls import ToolCalls
from bot.commands.call import Call, Result
from bot.config.loading import LiveConfig
from bot.i18n.catalogue import escape
from bot.messaging.messages import Address, Post, Reply
from bot.messaging.posts import helpers_of, outbox_row
from bot.messaging.refusals import RefusedError
from bot.messaging.wording import button, short_hash
from storage.database import Database
from storage.queues import outbox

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


async def share(feedback: Feedback, call: Call) -> Result:
    await feedback.share(call.user, call.argument)
    return call.say("shared")


async def person(config: LiveConfig, database: Database, feedback: Feedback, call: Call) -> Result:
    turn = await feedback.readable_turn(call.user, call.argument)
    address = Address.model_validate(turn.address)
    helpers = helpers_of(config.current, address)
    if turn.private or not helpers:
        raise RefusedError("gone")
    post = Post(
        address=address, reply=Reply(markdown=call.say("person.called"), notify=(*helpers,))
    )
    # Keyed by the answer, so that a second press does not ping the helpers again.
    row = outbox_row(f"person {turn.id}", turn.conversation, post)
    await database.call(outbox.add, row)
    return call.say("person.told")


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


async def allow(tool_calls: ToolCalls, call: Call) -> Result:
    await tool_calls.allow(call.argument)
    return call.say("call.allowed")
