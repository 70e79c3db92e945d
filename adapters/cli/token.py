"""`token`: who may call the API, the console and MCP over HTTP."""

from typing import TYPE_CHECKING, Annotated

import typer

from adapters.cli.shared import AsJson, blocking, show, show_json
from storage.errors import WikiBotError

if TYPE_CHECKING:
    from bot.access.tokens import Token

token = typer.Typer(
    help="Issue, list and revoke tokens for the API, the console and MCP.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@token.command()
def create(
    context: typer.Context,
    user: Annotated[str, typer.Argument(help="Such as ops (for web:ops) or slack:U0456.")],
    days: Annotated[
        int | None, typer.Option(min=1, max=36_500, help="Expire after this long, else never.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Issue a token that acts as USER. It is shown once."""
    with blocking(context) as services:
        secret, row = services.tokens.issue(user, days=days)
        services.audit.record_from_terminal("token create", f"{row.id} for {row.user}")
        admin = row.user in services.config.current.admins
    if as_json:
        show_json({"token": secret, **_public(row)})
        return
    show(secret)
    role = "an admin" if admin else "who is not an admin unless `admins` lists them"
    show(f"It acts as {row.user}, {role}. Keep it now: it cannot be shown again.", err=True)


@token.command("list")
def list_tokens(context: typer.Context, as_json: AsJson = False) -> None:
    """List the tokens and console sign-ins that are valid."""
    from bot.messaging.wording import moment

    with blocking(context) as services:
        rows = services.tokens.valid()
    if as_json:
        show_json({"tokens": [_public(row) for row in rows]})
        return
    lines = [
        f"{row.id}  {row.user:<24} {row.kind:<8} from {moment(row.created_at)}"
        + (f" until {moment(row.expires_at)}" if row.expires_at else "")
        for row in rows
    ]
    show("\n".join(lines) or "There are no tokens. `wikibot token create USER` issues one.")


@token.command()
def revoke(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="ID_OR_USER")],
    as_json: AsJson = False,
) -> None:
    """Revoke one token, or every token and sign-in of a user. It takes effect at once."""
    with blocking(context) as services:
        if not (revoked := services.tokens.revoke(name)):
            raise WikiBotError("No token has that id or user. `wikibot token list` shows them.")
        ids = [row.id for row in revoked]
        services.audit.record_from_terminal("token revoke", " ".join(ids))
    if as_json:
        show_json({"revoked": ids})
    else:
        show("\n".join(f"Revoked {row.id} of {row.user}." for row in revoked))


def _public(row: "Token") -> dict[str, object]:
    return row.model_dump(exclude={"digest", "admin"})
