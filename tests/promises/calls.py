"""How today's code makes each call in the promise tests, whose own text never changes."""

from types import SimpleNamespace

from bot.curation import gaps as gaps_module

direct = SimpleNamespace(
    ask=lambda services, *arguments: services.direct.ask(*arguments),
    view=lambda services, user: services.direct.view(user),
    read_session=lambda services, user, session_id: services.sessions.read(user, session_id),
)
approved = SimpleNamespace(listing=lambda services, view: services.approved.listing(view))


class _Gaps:
    def find_gaps(self, services, view):
        return services.gaps.find(view)

    # A test patches `_DAYS` on this object, and that must reach the real module.
    _DAYS = property(
        lambda self: gaps_module._DAYS, lambda self, days: setattr(gaps_module, "_DAYS", days)
    )


gaps = _Gaps()
