"""The buttons under an answer. Each carries all it needs, so it outlives a restart."""

import asyncio

from bot.answering import feedback, questions
from bot.chat import replies as chat
from bot.chat.delivery import outbox_row
from bot.commands.call import Call, Result
from bot.i18n.catalogue import escape
from bot.messaging.messages import Address, Post, Reply
from bot.messaging.refusals import RefusedError
from bot.messaging.wording import button, short_hash
from bot.services import Services
from storage.admin import controls
from storage.conversations import turns
from storage.queues import outbox

_LONGEST_SECTION = 6000


async def helpful(call: Call) -> Result:
    await feedback.vote(call.services, call.user, call.argument, helpful=True)
    return call.say("voted.up")


async def not_helpful(call: Call) -> Result:
    turn = await feedback.vote(call.services, call.user, call.argument, helpful=False)
    if turn.private and not turn.shared:
        offer = button("share", turn.id, call.language)
        return Reply(markdown=call.say("voted.down"), buttons=(offer,))
    return call.say("voted.down")


async def share(call: Call) -> Result:
    await feedback.share(call.services, call.user, call.argument)
    return call.say("shared")


async def person(call: Call) -> Result:
    turn = await feedback.readable_turn(call.services, call.user, call.argument)
    address = Address.model_validate(turn.address)
    helpers = chat.helpers_of(call.services, address)
    if turn.private or not helpers:
        raise RefusedError("gone")
    post = Post(
        address=address, reply=Reply(markdown=call.say("person.called"), notify=(*helpers,))
    )
    # Keyed by the answer, so that pressing again pings nobody again.
    row = outbox_row(f"person {turn.id}", turn.conversation, post)
    await call.services.database.call(outbox.add, row)
    return call.say("person.told")


async def show(call: Call) -> Result:
    view = await call.view()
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


async def allow(call: Call) -> Result:
    await allow_call(call.services, call.argument)
    return call.say("call.allowed")


async def allow_call(services: Services, turn_id: str) -> None:
    """Ask a turn's question again, with leave to make the call that it waited for."""
    waiting = await services.database.call(turns.get, turn_id)
    request = await services.database.call(controls.take_call, turn_id)
    if not (waiting and request):
        raise RefusedError("gone")
    asking = questions.Asking(
        waiting.question,
        Address.model_validate(waiting.address),
        waiting.conversation,
        waiting.session_id,
        waiting.language,
        approved_calls=(request.call["key"],),
    )
    turn = await questions.take_turn(services, asking)
    turn.platform = waiting.platform
    await services.database.call(turns.add, turn)
    if turn.platform in services.platforms:
        row = outbox_row(f"allowed {turn_id}", turn.conversation, chat.turn_post(services, turn))
        await services.database.call(outbox.add, row)
