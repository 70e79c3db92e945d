"""The routes, put together."""

from fastapi import FastAPI

from adapters.web.errors import documented, handle_errors
from adapters.web.guards import Guards
from adapters.web.routes import chat, health, search
from bot.core import Bot


def create_app(bot: Bot, *, loopback: bool) -> FastAPI:
    """`loopback` tells whether only this machine can reach the socket."""
    app = FastAPI(title="wikibot", docs_url=None, redoc_url=None)
    app.state.bot, app.state.loopback = bot, loopback
    handle_errors(app)
    app.add_middleware(Guards, services=bot.services, loopback=loopback)
    app.include_router(health.router)
    for module in (search, chat):
        failures = documented(401, 403, 404, 413, 422, 503)
        app.include_router(module.router, prefix="/api", responses=failures)
    return app
