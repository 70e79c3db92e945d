"""The keys of `channels`: an id, or a default for a platform or for all."""

import re
from collections.abc import Iterable

EVERY = "*"

_IDS = {"slack": r"[CGD][A-Z0-9]+", "discord": r"[0-9]+", "telegram": r"-?[0-9]+"}
_WHERE = {
    "slack": "Use its id, as in slack:C0123ABCD, from the foot of the channel's About tab",
    "discord": "Use its id, from Copy Channel ID in Developer Mode",
    "telegram": "Use the chat's number, as in telegram:-1001234567890",
}


def is_channel_id(key: str) -> bool:
    platform, _, name = key.partition(":")
    return platform in _IDS and bool(re.fullmatch(_IDS[platform], name))


def is_direct_id(key: str) -> bool:
    """Whether the id alone shows a conversation with one person. Discord's do not."""
    return bool(re.match(r"slack:D|telegram:[0-9]", key))


def unmatchable(entries: Iterable[str], where: str, *, takes_defaults: bool = False) -> list[str]:
    """A warning for each entry that is no channel's id. `where` names their place in the config."""
    defaults = (EVERY, *(f"{platform}:{EVERY}" for platform in _IDS)) if takes_defaults else ()
    warnings = []
    for entry in entries:
        if entry in defaults or is_channel_id(entry):
            continue
        platform = entry.partition(":")[0]
        advice = _WHERE.get(platform, "Only Slack, Discord and Telegram have channels")
        if takes_defaults and EVERY in entry and platform in _IDS:
            advice = f'The only patterns are "*" and "{platform}:*"'
        warnings.append(
            f"'{entry}' in {where} can never match a channel, so it has no effect. {advice}."
        )
    return warnings
