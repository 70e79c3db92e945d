"""Tokens that name a user, and the sign-in links that the console exchanges for one.

Every method blocks. A secret is 256 random bits, so a fast hash is enough to store it.
"""

import hashlib
import re
import secrets
import time

from bot.access.audiences import LOCAL_USER
from bot.config.loading import LiveConfig
from bot.config.settings import qualified_id
from storage.admin import tokens
from storage.admin.tables import Token
from storage.database import Database
from storage.errors import ConfigError

__all__ = ["TERMINAL_ADMIN", "Token", "Tokens"]

PREFIX = "wkb_"
TERMINAL_ADMIN = "web:admin"

_LINK_SECONDS = 10 * 60
_ADMIN_LINK_SECONDS = 24 * 3600
# Short, because nobody tells us when a person leaves the chat workspace.
_SIGNED_IN_SECONDS = 12 * 3600


class Tokens:
    def __init__(self, config: LiveConfig, database: Database) -> None:
        self._config = config
        self._database = database

    def issue(self, name: str, *, days: float | None = None) -> tuple[str, Token]:
        user = _user_named(name)
        if user.lower() == LOCAL_USER:  # the token would get the local user's sessions
            raise ConfigError(
                f"{user} is reserved for callers without a token. Choose another name."
            )
        return self._create(user, "api", days and days * 86_400)

    def revoke(self, name: str) -> list[Token]:
        """`name` is a token's id, a user, or the token itself, such as one that has leaked."""
        if name.startswith(PREFIX):
            return tokens.remove(self._database, _digest(name))
        return tokens.remove(self._database, name, _user_named(name))

    def valid(self) -> list[Token]:
        return tokens.valid(self._database)

    def identify(self, secret: str) -> Token | None:
        return tokens.find(self._database, _digest(secret))

    def login_link(self, user: str) -> str:
        code, _ = self._create(user, "link", _LINK_SECONDS)
        return _link(self._config.current.server.base_url, code)

    def admin_link(self, base_url: str | None = None) -> str:
        """For whoever can read the server's terminal, and so could edit `admins` anyway."""
        code, _ = self._create(TERMINAL_ADMIN, "link", _ADMIN_LINK_SECONDS, admin=True)
        return _link(base_url or self._config.current.server.base_url, code)

    def redeem(self, code: str) -> tuple[str, Token] | None:
        link = tokens.take_link(self._database, _digest(code))
        if link is None:
            return None
        return self._create(link.user, "console", _SIGNED_IN_SECONDS, admin=link.admin)

    def _create(
        self, user: str, kind: str, seconds: float | None, *, admin: bool = False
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
        tokens.add(self._database, token)
        return secret, token


def _user_named(name: str) -> str:
    """`ops` is short for `web:ops`."""
    user = name if ":" in name else f"web:{name}"
    try:
        qualified_id(user)
    except ValueError as error:
        raise ConfigError(f"The user {error}.") from None
    if not re.fullmatch(r"[\w.@+-]{1,100}", user.partition(":")[2]):
        raise ConfigError("A user's name is up to 100 letters, digits and any of . _ - + @")
    return user


def _link(base_url: str, code: str) -> str:
    # A fragment reaches no proxy log, and a link preview that fetches the page cannot use it up.
    return f"{base_url}/#/login/{code}"


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
