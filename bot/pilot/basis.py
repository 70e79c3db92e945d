"""What a pilot's answers depend on, so that a threshold is not chosen from stale ones."""

from bot.config.loading import LiveConfig
from bot.messaging.wording import short_hash
from rag.library import View
from storage.curation import approvals
from storage.database import Database

_THRESHOLDS = {"min_confidence", "unsure_confidence", "strict_confidence"}


def basis_of(config: LiveConfig, database: Database, view: View) -> str:
    """Blocking. A hash that changes with a channel's pages, the models at hand, the settings that
    steer search, and the approved answers. Going live does not change it."""
    judge = view.judge()
    return short_hash(
        repr(
            (
                view.version.id,
                sorted((source, info.path) for source, info in view.pages()),
                judge and judge[0],
                view.keywords_only,
                view.settings.model_dump_json(exclude=_THRESHOLDS),
                config.current.model_dump_json(include={"sources"}),
                [each for each in config.saved() if not each.key.startswith("channels.")],
                sorted(
                    (each.id, each.question, each.wordings, each.text)
                    for each in approvals.in_state(database, "approved")
                ),
            )
        )
    )
