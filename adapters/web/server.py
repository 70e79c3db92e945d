"""Running the web app inside the bot's own event loop."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from ipaddress import ip_address

import uvicorn

from adapters.web.app import create_app
from bot.app.bot import Bot
from bot.config.settings import ServerSettings
from bot.telemetry.exporting import exporting
from bot.telemetry.metrics import Metrics
from storage.errors import WikiBotError

_SHUTDOWN_SECONDS = 20


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # whoever runs the loop decides when to stop


@asynccontextmanager
async def serving(bot: Bot) -> AsyncIterator[str]:
    """Listen, and yield the base URL. Leaving lets open requests finish."""
    settings = bot.services.config.current.server
    metrics = Metrics(bot.services.platforms)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(_listen(settings))
        await stack.enter_async_context(exporting(bot.services.observers, metrics))
        address, port = listener.getsockname()[:2]
        config = uvicorn.Config(
            create_app(bot, metrics, loopback=ip_address(address).is_loopback),
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="websockets-sansio",
            # A message just over the limit gets an error that says so. A huge one is cut off.
            ws_max_size=2 * bot.services.config.current.limits.request_bytes,
            lifespan="off",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        server = _Server(config)
        running = asyncio.create_task(server.serve([listener]))
        try:
            while not server.started:
                if (await asyncio.wait([running], timeout=0.01))[0]:
                    raise WikiBotError("The web server did not start. The log above says why.")
            yield settings.model_copy(update={"port": port}).base_url
        finally:
            server.should_exit = True
            await running


def _listen(settings: ServerSettings) -> socket.socket:
    place = (settings.host, settings.port)
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server(place, family=family, backlog=1024)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise WikiBotError(
                f"Port {settings.port} on {settings.host} is in use. Stop what listens there, "
                "or set server.port (WIKIBOT_SERVER__PORT) to another."
            ) from error
        raise WikiBotError(
            f"Cannot listen on {settings.host}:{settings.port}: {error}. "
            "Check server.host and server.port."
        ) from error
    # Connections inherit this. Without it a small reply waits 40 ms for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
