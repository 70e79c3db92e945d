"""Proxies, tokens and log hygiene, shared by the chat adapters."""

import logging
import re
from collections.abc import Mapping
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from storage.errors import ConfigError


def proxy_for(url: str) -> str | None:
    """Follow HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY, which the SDKs do only in part."""
    target = urlsplit(url)
    if proxy_bypass(target.netloc):
        return None
    proxies = getproxies()
    scheme = "https" if target.scheme in ("https", "wss") else "http"
    proxy = proxies.get(scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def read_token(secrets: Mapping[str, str], variable: str, advice: str) -> str:
    token = secrets.get(variable, "").strip()
    if not token:
        raise ConfigError(f"{variable} is not set. {advice}")
    # HTTP libraries would reject such a value with an error that reveals it.
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise ConfigError(f"{variable} contains a space or another invalid character. {advice}")
    return token


def keep_out_of_logs(*loggers: str) -> None:
    """Below WARNING the SDKs log URLs with tokens in them, and what people wrote."""
    for name in loggers:
        logging.getLogger(name).setLevel(logging.WARNING)


def describe(error: BaseException) -> str:
    """A one-line description of an error, with any proxy password removed."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    return re.sub(r"(?<=://)[^/@\s]+@", "", text)[:300]
