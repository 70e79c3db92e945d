"""`/wiki login`. Its action must be private: the link signs in whoever opens it."""

import asyncio

from bot.access.tokens import Tokens
from bot.commands.call import Call, Result
from bot.i18n import catalogue


async def login(tokens: Tokens, call: Call) -> Result:
    url = await asyncio.to_thread(tokens.login_link, call.user)
    return catalogue.text("login", call.language, url=url)
