"""The TLS context for connections to wikis and chat platforms."""

import os
import ssl
from functools import cache

from storage.errors import ConfigError

_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def tls_context() -> ssl.SSLContext:
    """Trusts certifi's authorities, the system's, and the bundles that the environment names."""
    return _context(*((name, path) for name in _BUNDLE_VARIABLES if (path := os.getenv(name))))


@cache  # loading a bundle takes tens of milliseconds
def _context(*bundles: tuple[str, str]) -> ssl.SSLContext:
    import httpx

    context = httpx.create_ssl_context(trust_env=False)
    context.load_default_certs()
    for variable, path in bundles:
        try:
            context.load_verify_locations(path)
        except OSError as error:
            raise ConfigError(
                f"{variable} names {path}, which is not a readable file of PEM certificates. "
                "Correct it or unset it."
            ) from error
    return context
