"""What every request passes first: its Host, its Origin and its size."""

from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from adapters.web.errors import HttpError, explain, language_of, too_large
from bot.config.loading import LiveConfig
from bot.config.settings import ServerSettings

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guards:
    def __init__(self, app: ASGIApp, config: LiveConfig, loopback: bool) -> None:
        self._app = app
        self._config = config
        self._loopback = loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await self._shake_hands(scope, receive, send)
            return

        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app: ASGIApp = self._serve
        if origins := _configured_origins(self._config.current.server):
            app = CORSMiddleware(app, origins, ["*"], ["*"], expose_headers=["Retry-After"])
        await app(scope, receive, send_secured)

    async def _shake_hands(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Browsers let any page open a WebSocket, so this is all that keeps other sites out."""
        headers, settings = HTTPConnection(scope).headers, self._config.current.server
        try:
            _check_host(headers, settings, loopback=self._loopback)
            _check_origin(headers, settings)
        except HttpError as error:
            await error.response()(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, config, started = Request(scope, receive), self._config.current, False

        async def send_tracked(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            _check_host(request.headers, config.server, loopback=self._loopback)
            _check_origin(request.headers, config.server)
            body = await _read_body(request, config.limits.request_bytes)
            await self._app(scope, _replay(body, receive), send_tracked)
        except ClientDisconnect:
            return
        except Exception as error:
            if started:
                raise
            await explain(error, language_of(request)).response()(scope, receive, send)


def _check_host(headers: Headers, settings: ServerSettings, *, loopback: bool) -> None:
    """Stops DNS rebinding, where a web page points its own domain at this machine. An IP
    address cannot be rebound."""
    name = _hostname(f"//{headers.get('host', '')}")
    if (address := _as_address(name)) and (address.is_loopback or not loopback):
        return
    known = ["localhost", settings.host, settings.public_url or "", *settings.allowed_hosts]
    names = {_hostname(each if "://" in each else f"//{each}") for each in known}
    if not name or name not in names:
        raise HttpError(
            403,
            "foreign_host",
            "This server does not answer to that host name. "
            "Set server.public_url, or add the name to server.allowed_hosts.",
        )


def _check_origin(headers: Headers, settings: ServerSettings) -> None:
    origin, host = headers.get("origin"), headers.get("host")
    own = (f"http://{host}", f"https://{host}")
    if origin is not None and origin not in (*own, *_configured_origins(settings)):
        raise HttpError(
            403,
            "foreign_origin",
            "Pages of that origin may not call this server. Add it to server.allowed_origins.",
        )


def _configured_origins(settings: ServerSettings) -> list[str]:
    urls = [settings.public_url or "", *settings.allowed_origins]
    return ["/".join(url.lower().split("/")[:3]) for url in urls if "://" in url]


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _as_address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


async def _read_body(request: Request, limit: int) -> bytes:
    """Counts what arrives, since a chunked request announces no length."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large(limit)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large(limit)
    return bytes(body)


def _replay(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
