"""The commands that every admitted user has."""

import asyncio

from bot.answering import feedback, questions
from bot.chat.threads import session_key
from bot.commands.call import Call, Result
from bot.i18n.catalogue import escape
from bot.messaging.messages import Post, Reply
from bot.messaging.platform import COMMANDS
from bot.messaging.wording import bullets, moment, results_reply
from rag.indexing.history import latest_receipt
from rag.indexing.receipt import Receipt
from rag.safety.screening import is_injection
from storage.conversations import sessions
from storage.index import reads

_SKIPS_SHOWN = 5


async def search(call: Call) -> Result:
    view = await questions.open_view(call.services, call.address)
    reply = results_reply(await questions.search(view, call.argument), call.language)
    if view.keywords_only:
        markdown = f"{reply.markdown}\n\n*{call.say('warning.keywords_only')}*"
        reply = reply.model_copy(update={"markdown": markdown})
    posts = [Post(address=call.address, reply=reply)]
    address = call.services.platforms[call.address.platform].privately(call.address)
    if (
        not call.address.private
        and (wider := await call.services.view(address)).audience.restricted
    ):
        found = await questions.search(wider, call.argument)
        closed = wider.audience.restricted - view.audience.sources
        if found := [each for each in found if each.source in closed]:
            more = results_reply(found, call.language)
            markdown = f"{call.say('search.more_privately')}\n\n{more.markdown}"
            posts.append(
                Post(address=address, reply=Reply(markdown=markdown, buttons=more.buttons))
            )
    return posts


async def show_help(call: Call) -> Result:
    from bot.commands.table import COMMAND_ACTIONS

    config = call.services.config
    admin = await call.services.access.is_admin(call.user)
    lines = [
        f"`/wiki {name}{f' <{argument}>' if argument else ''}` {call.say(f'command.{name}')}"
        for name, argument in COMMANDS.items()
        if admin or not (name in COMMAND_ACTIONS and COMMAND_ACTIONS[name].admin)
    ]
    days = config.privacy.retention_days
    open_to_admins = config.privacy.admins_read_direct_messages
    stored = call.say(
        "help.stored",
        retention=call.say("help.days", days=f"{days:g}") if days else call.say("help.forever"),
        direct=call.say("help.direct_open" if open_to_admins else "help.direct_closed"),
    )
    if config.llm.model:
        stored += f" {call.say('help.model')}"
    return "\n\n".join([call.say("help.intro"), bullets(lines), stored])


async def status(call: Call) -> Result:
    services = call.services
    version = (await services.database.call(reads.state)).version
    lines = [call.say("status.none")]
    if version:
        view = await call.view()
        date, pages = moment(version.created_at), len(view.pages())
        lines = [call.say("status.serving", version=version.id, date=date, pages=pages)]
        if view.keywords_only:
            lines.append(call.say("warning.keywords_only"))
    if await services.paused():
        lines.append(call.say("status.paused"))
    # Errors name paths and hosts, which are for admins.
    admin = call.address.private and await services.access.is_admin(call.user)
    if receipt := await services.database.call(latest_receipt):
        visible = receipt.seen_by((await services.access.audience(call.address)).sources)
        lines.append(_receipt(call, visible, admin=admin))
        if receipt.failures:
            lines.append(call.say("status.failed"))
        if admin:
            lines.extend(call.say("status.error", error=each) for each in receipt.failures)
    if admin:
        for platform, error in services.connection_errors.items():
            lines.append(call.say("status.disconnected", platform=platform, error=error))
        if config_error := services.live_config.error:
            lines.append(call.say("status.error", error=config_error))
    return "\n\n".join(lines)


def _receipt(call: Call, receipt: Receipt, *, admin: bool) -> str:
    date = moment(receipt.started_at)
    lines = [call.say("status.run", trigger=receipt.trigger, date=date, seconds=receipt.seconds)]
    for name, each in receipt.sources.items():
        counts = {
            key: len(getattr(each, key)) for key in ("added", "changed", "removed", "skipped")
        }
        lines.append(f"- {call.say('status.source', name=name, pages=each.pages, **counts)}")
        # A skipped page may be a restricted one, whose very name is private.
        for path, reason in list(each.skipped.items())[: _SKIPS_SHOWN if admin else 0]:
            lines.append(f"  - {call.say('status.skipped', path=path, reason=reason)}")
    return "\n".join(lines)


async def new(call: Call) -> Result:
    await call.services.database.call(sessions.end, session_key(call.incoming), call.user)
    return call.say("new")


async def remember(call: Call) -> Result:
    if is_injection(call.argument):  # a memory reaches the model with every later question
        return call.say("blocked")
    await asyncio.to_thread(call.services.memory.remember, call.user, call.argument)
    return call.say("remembered")


async def memory(call: Call) -> Result:
    facts = await asyncio.to_thread(call.services.memory.facts, call.user)
    parts = [call.say("memory.none")]
    if facts:
        parts = [f"{call.say('memory.some')}\n{bullets(map(escape, facts))}"]
    if asked := await asyncio.to_thread(call.services.memory.exchanges, call.user):
        parts.append(call.say("memory.exchanges", count=len(asked)))
    return "\n\n".join(parts)


async def forget(call: Call) -> Result:
    await feedback.forget(call.services, call.user)
    return call.say("forgotten")
