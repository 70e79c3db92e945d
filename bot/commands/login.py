"""`/wiki login`. Its action must be private: the link signs in whoever opens it."""

import asyncio

from bot import catalogue, tokens
from bot.commands.call import Call, Result


async def login(call: Call) -> Result:
    url = await asyncio.to_thread(tokens.login_link, call.services, call.user)
    return catalogue.text("login", call.language, url=url)
