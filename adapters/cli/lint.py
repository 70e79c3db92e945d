"""`lint`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from adapters.cli.shared import AsJson, AsUser, run, show, show_json

if TYPE_CHECKING:
    from agent.curator.lint import Finding
    from bot.app.services import Services

_SHOWN = 20


def lint(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help=f"Go past the first {_SHOWN}.")] = False,
    user: AsUser = "web:local",
    as_json: AsJson = False,
) -> None:
    """List what an editor should fix, the most useful first."""
    from bot.curation.lint import describe
    from bot.i18n import catalogue
    from bot.messaging.wording import excerpt

    async def work(services: "Services") -> list["Finding"]:
        return await services.linter.findings(await services.direct.view(user))

    found = run(context, work)
    if as_json:
        rows = [{"message": describe(each, "en"), **each.model_dump()} for each in found]
        show_json({"findings": rows})
        return
    for number, finding in enumerate(found if everything else found[:_SHOWN], 1):
        show(f"{number}. {describe(finding, 'en')}")
        for place in finding.places:
            section = f" > {place.section}" if place.section else ""
            quote = f"\n     “{excerpt(place.quote, 200)}”" if place.quote else ""
            show(f"   {place.source}/{place.path}{section}{quote}")
        show("")
    kinds = Counter(finding.kind.replace("_", " ") for finding in found)
    counts = ", ".join(f"{kind} {count}" for kind, count in kinds.items())
    rest = " --all lists every one." if len(found) > _SHOWN and not everything else ""
    show(f"Findings: {counts}.{rest}" if found else catalogue.text("lint.nothing", "en"))
