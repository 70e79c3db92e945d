"""Proxies, certificate authorities and secrets, handled alike for every chat SDK."""

import logging
import os
import re
import ssl
from collections.abc import Mapping
from functools import cache
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from storage.errors import ConfigError

_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def proxy_for(url: str) -> str | None:
    """Follow HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY, which the SDKs do only in part."""
    target = urlsplit(url)
    if proxy_bypass(target.netloc):
        return None
    proxies = getproxies()
    scheme = "https" if target.scheme in ("https", "wss") else "http"
    proxy = proxies.get(scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def tls_context() -> ssl.SSLContext:
    """Trust the system's authorities, and those that the usual variables name."""
    return _trusting(tuple((name, os.environ.get(name, "")) for name in _BUNDLE_VARIABLES))


@cache  # reading a bundle takes tens of milliseconds
def _trusting(bundles: tuple[tuple[str, str], ...]) -> ssl.SSLContext:
    context = ssl.create_default_context()
    for path, variable in {path: variable for variable, path in bundles if path}.items():
        try:
            context.load_verify_locations(path)
        except OSError as error:
            raise ConfigError(
                f"{variable} names {path}, which is not a readable file of PEM certificates. "
                "Correct it or unset it."
            ) from error
    return context


def read_token(secrets: Mapping[str, str], variable: str, cure: str) -> str:
    token = secrets.get(variable, "").strip()
    if not token:
        raise ConfigError(f"{variable} is not set. {cure}")
    # HTTP libraries would quote such a value in their own error.
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise ConfigError(f"{variable} holds a space or another stray character. {cure}")
    return token


def keep_out_of_logs(*loggers: str) -> None:
    """Below WARNING the SDKs log URLs with tokens in them, and what people wrote."""
    for name in loggers:
        logging.getLogger(name).setLevel(logging.WARNING)


def describe(error: BaseException) -> str:
    """Name a failure on one line, without the password of a proxy."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    return re.sub(r"(?<=://)[^/@\s]+@", "", text)[:300]
