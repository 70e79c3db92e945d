"""The commands that steer the bot."""

import asyncio

from bot.admin import moderation
from bot.commands.call import Call, Result
from bot.i18n.catalogue import escape
from bot.messaging.wording import bullets
from storage.admin import controls


async def reindex(call: Call) -> Result:
    await moderation.request_reindex(call.services, confirmed=call.argument.lower() == "confirm")
    return call.say("reindex.started")


async def pause(call: Call) -> Result:
    # `/wiki pause off` is what many will guess.
    paused = call.argument.lower() != "off"
    await moderation.set_paused(call.services, paused)
    return call.say("paused" if paused else "resumed")


async def resume(call: Call) -> Result:
    await moderation.set_paused(call.services, False)
    return call.say("resumed")


async def add(call: Call) -> Result:
    info = await moderation.add(call.services, call.user, call.argument)
    return call.say("added", title=info.title, path=info.path)


async def hide(call: Call) -> Result:
    pages = await asyncio.to_thread(moderation.pages_to_hide, call.services, call.argument)
    if not pages:
        return call.say("hide.unknown")
    view = await call.view()
    if len(pages) > 1:
        names = [f"{source}/{info.path}" for source, info in pages if view.info(source, info.path)]
        return f"{call.say('hide.ambiguous')}\n{bullets(map(escape, names))}"
    source, info = pages[0]
    count = await moderation.hide(call.services, source, info.path)
    title = info.title if view.info(source, info.path) else call.argument
    return call.say("hide.done", title=title, count=count, path=f"{source}/{info.path}")


async def unhide(call: Call) -> Result:
    hidden = await call.services.database.call(controls.hidden)
    for source, path in hidden:
        if call.argument in (path, f"{source}/{path}"):
            await call.services.database.call(controls.unhide, source, path)
            return call.say("unhide.done", path=call.argument)
    visible = (await call.services.access.audience(call.address)).sources
    names = [escape(f"{source}/{path}") for source, path in hidden if source in visible]
    return f"{call.say('unhide.list')}\n{bullets(names)}" if names else call.say("unhide.none")
