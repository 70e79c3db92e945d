"""What the chat platforms' doctors share."""

from adapters.network import describe
from bot.admin.checks import Check
from storage.errors import ConfigError


def failure(name: str, error: Exception) -> Check:
    if isinstance(error, ConfigError):
        return Check(name, False, str(error))
    return Check(
        name,
        False,
        f"No usable answer ({describe(error)}). Check the network and `api_url`. Behind a proxy "
        "set HTTPS_PROXY, and for a private certificate authority SSL_CERT_FILE.",
    )
