"""`gaps`."""

from typing import TYPE_CHECKING

import typer

from adapters.cli.shared import AsJson, AsUser, run, show, show_json

if TYPE_CHECKING:
    from bot.app.services import Services
    from bot.curation.gaps import Gap


def gaps(context: typer.Context, user: AsUser = "web:local", as_json: AsJson = False) -> None:
    """List what people asked that the wiki could not answer."""
    from bot.i18n import catalogue
    from bot.messaging.messages import direct_address
    from bot.messaging.wording import day, excerpt

    async def work(services: "Services") -> list["Gap"]:
        return await services.gaps.find(await services.views.of(direct_address(user)))

    found = run(context, work)
    if as_json:
        show_json({"gaps": found})
        return
    show("People  Asked  Last        Question" if found else catalogue.text("gaps.none", "en"))
    for gap in found:
        show(f"{gap.people:>6} {gap.times:>6}  {day(gap.last_asked_at)}  {excerpt(gap.question)}")
        if gap.owners:
            show(f"{'':29}Owner: {', '.join(gap.owners)}")
        for variant in gap.variants:
            show(f"{'':29}{excerpt(variant)}")
