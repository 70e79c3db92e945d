"""Fetches a page added from chat, refusing any URL that leads to a private network."""

import socket
import time
from collections.abc import Callable
from dataclasses import replace
from ipaddress import IPv4Address, ip_address, ip_network

import httpx

from rag.pages.page import Page
from rag.parsing.errors import SkipPageError
from rag.parsing.limits import FileLimits
from rag.sources.base import SourceError
from rag.sources.http import USER_AGENT, Reply, read_reply
from rag.sources.tls import tls_context
from rag.sources.web import page_from_reply, path_of

Resolve = Callable[[str], list[str]]

_MAX_REDIRECTS = 5
_TIMEOUT_SECONDS = 30
_GLOBAL_IPV6 = ip_network("2000::/3")
# Tunnels that carry an IPv4 address inside, and special ranges that Python calls global.
_ALSO_PRIVATE = [
    ip_network(network)
    for network in ("2001::/23", "2002::/16", "192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")
]


def resolve_host(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


def fetch_public_page(
    url: str,
    limits: FileLimits,
    *,
    resolve: Resolve | None = None,
    transport: httpx.BaseTransport | None = None,
) -> Page:
    """Fetch and parse a page, or raise a SourceError that can be shown to whoever asked."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    limit = max(limits.file_bytes, limits.text_page_bytes)
    # No proxy, which would resolve the name again. No keep-alive, because connections are
    # pooled by IP address while certificates are checked by host name.
    transport = transport or httpx.HTTPTransport(
        verify=tls_context(), limits=httpx.Limits(max_keepalive_connections=0)
    )
    try:
        with transport:
            first = address = httpx.URL(url.strip())
            for _ in range(_MAX_REDIRECTS + 1):
                reply = _get(address, resolve or resolve_host, transport, limit, deadline)
                if reply.status not in (301, 302, 303, 307, 308):
                    return page_from_reply(reply, path_of(str(first)), limits)
                address = address.join(reply.headers.get("location", ""))
    except SkipPageError as error:
        raise SourceError(f"That page cannot be added: {error}.") from error
    except (httpx.InvalidURL, ValueError) as error:
        raise SourceError(
            "That is not a web address. Give one that starts with https://."
        ) from error
    except (httpx.HTTPError, OSError) as error:
        raise SourceError(
            f"That page cannot be reached ({type(error).__name__}). Check the address."
        ) from error
    raise SourceError("That address redirects too often. Give the page's final address.")


def is_public(address: str) -> bool:
    ip = ip_address(address.partition("%")[0])
    if not ip.is_global or ip.is_multicast or any(ip in network for network in _ALSO_PRIVATE):
        return False
    return isinstance(ip, IPv4Address) or ip in _GLOBAL_IPV6


def _get(
    url: httpx.URL, resolve: Resolve, transport: httpx.BaseTransport, limit: int, deadline: float
) -> Reply:
    if url.scheme not in ("http", "https") or not url.host or url.userinfo:
        raise SourceError("Give an address that starts with https:// or http:// and has no login.")
    host = url.raw_host.decode()
    try:
        addresses = [str(ip_address(host))]
    except ValueError:
        addresses = resolve(host)
    if not addresses or not all(map(is_public, addresses)):
        raise SourceError(
            "That address leads to a private network, which cannot be added from chat. "
            "List it under a `web` source in the config instead."
        )
    # Connect to the IP address that was checked: a second DNS lookup could return another.
    request = httpx.Request(
        "GET",
        url.copy_with(host=min(addresses, key=lambda address: ":" in address)),
        headers={"Host": url.netloc.decode(), "User-Agent": USER_AGENT},
        extensions={"sni_hostname": host, "timeout": httpx.Timeout(10).as_dict()},
    )
    response = transport.handle_request(request)
    response.request = request
    return replace(read_reply(response, 0 if response.is_redirect else limit, deadline), url=url)
