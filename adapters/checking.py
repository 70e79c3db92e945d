"""Turns a chat platform's error into a failed `wikibot doctor` check."""

from adapters.network import describe
from bot.admin.checks import Check
from storage.errors import ConfigError


def failed_check(name: str, error: Exception) -> Check:
    if isinstance(error, ConfigError):
        return Check(name, False, str(error))
    return Check(
        name,
        False,
        f"The request failed ({describe(error)}). Check the network and `api_url`. Behind a proxy "
        "set HTTPS_PROXY, and for a private certificate authority SSL_CERT_FILE.",
    )
