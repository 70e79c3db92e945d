"""Looking up the action for a command, a button or a plain message."""

from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass

from bot.commands import approving
from bot.commands.call import Action


@dataclass(frozen=True)
class CommandTable:
    commands: Mapping[str, Action]
    buttons: Mapping[str, Action]
    nominate: Action  # for the message "approve"
    correction: Action  # for a message that starts with "correction:"
    pages_to_hide: Callable[[str], Sized]  # blocking

    def command_in_plain_message(self, text: str) -> tuple[str, Action, str] | None:
        """The name, action and argument of a message that is a command and not a question."""
        if approving.is_approval(text):
            return "nominate", self.nominate, ""
        if proposed := approving.correction_in(text):
            return "correction", self.correction, proposed
        return None
