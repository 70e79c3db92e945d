"""Which handler serves each command and button."""

from bot.commands import admin, buttons, everyone
from bot.commands.call import Action

COMMAND_ACTIONS = {
    "search": Action(everyone.search, needs_argument=True, charged=True, while_paused=False),
    "help": Action(everyone.show_help),
    "status": Action(everyone.status),
    "new": Action(everyone.new),
    "remember": Action(everyone.remember, private=True, needs_argument=True),
    "memory": Action(everyone.memory, private=True),
    "forget": Action(everyone.forget),
    "reindex": Action(admin.reindex, admin=True),
    "add": Action(admin.add, admin=True, needs_argument=True),
    "hide": Action(admin.hide, admin=True, private=True, needs_argument=True),
    "unhide": Action(admin.unhide, admin=True, private=True),
    "pause": Action(admin.pause, admin=True),
    "resume": Action(admin.resume, admin=True),
}

BUTTON_ACTIONS = {
    "helpful": Action(buttons.helpful),
    "not_helpful": Action(buttons.not_helpful),
    "share": Action(buttons.share),
    "person": Action(buttons.person),
    "show": Action(buttons.show, while_paused=False),
    "allow": Action(buttons.allow, admin=True, while_paused=False),
}


def spoken_action(text: str) -> tuple[str, Action, str] | None:
    """The name, action and argument of a message that is an order and not a question."""
    return None
