"""Tokens that name a user, and the sign-in links that the console exchanges for one.

Every function blocks. A secret is 256 random bits, so a fast hash is enough to store it.
"""

import hashlib
import re
import secrets
import time

from bot.access.audiences import LOCAL_USER
from bot.config.settings import qualified_id
from bot.services import Services
from storage.admin import tokens
from storage.admin.tables import Token
from storage.errors import ConfigError

PREFIX = "wkb_"
TERMINAL_ADMIN = "web:admin"

_LINK_SECONDS = 10 * 60
_ADMIN_LINK_SECONDS = 24 * 3600
# Short, because nobody tells us when a person leaves the chat workspace.
_SIGNED_IN_SECONDS = 12 * 3600


def user_named(name: str) -> str:
    """`ops` is short for `web:ops`."""
    user = name if ":" in name else f"web:{name}"
    try:
        qualified_id(user)
    except ValueError as error:
        raise ConfigError(f"The user {error}.") from None
    if not re.fullmatch(r"[\w.@+-]{1,100}", user.partition(":")[2]):
        raise ConfigError("A user's name is up to 100 letters, digits and any of . _ - + @")
    return user


def issue(services: Services, name: str, *, days: float | None = None) -> tuple[str, Token]:
    user = user_named(name)
    if user.lower() == LOCAL_USER:  # a namesake would inherit their sessions
        raise ConfigError(f"{user} is kept for callers without a token. Choose another name.")
    return _create(services, user, "api", days and days * 86_400)


def revoke(services: Services, name: str) -> list[Token]:
    """`name` is a token's id, a user, or the token itself, as when one is found in the open."""
    if name.startswith(PREFIX):
        return tokens.remove(services.database, _digest(name))
    return tokens.remove(services.database, name, user_named(name))


def identify(services: Services, secret: str) -> Token | None:
    return tokens.find(services.database, _digest(secret))


def login_link(services: Services, user: str) -> str:
    code, _ = _create(services, user, "link", _LINK_SECONDS)
    return _link(services.config.server.base_url, code)


def admin_link(services: Services, base_url: str | None = None) -> str:
    """For whoever can read the server's terminal, and so could edit `admins` anyway."""
    code, _ = _create(services, TERMINAL_ADMIN, "link", _ADMIN_LINK_SECONDS, admin=True)
    return _link(base_url or services.config.server.base_url, code)


def redeem(services: Services, code: str) -> tuple[str, Token] | None:
    link = tokens.take_link(services.database, _digest(code))
    if link is None:
        return None
    return _create(services, link.user, "console", _SIGNED_IN_SECONDS, admin=link.admin)


def _link(base_url: str, code: str) -> str:
    # A fragment reaches no proxy log, and a link preview that fetches the page cannot spend it.
    return f"{base_url}/#/login/{code}"


def _create(
    services: Services, user: str, kind: str, seconds: float | None, *, admin: bool = False
) -> tuple[str, Token]:
    secret, now = PREFIX + secrets.token_hex(32), time.time()
    token = Token(
        id=secrets.token_hex(6),
        digest=_digest(secret),
        user=user,
        kind=kind,
        admin=admin,
        created_at=now,
        expires_at=now + seconds if seconds else None,
    )
    tokens.add(services.database, token)
    return secret, token


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
