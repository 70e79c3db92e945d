"""Which handler serves each command and button."""

from bot.commands import admin, approving, buttons, curating, everyone, login
from bot.commands.call import Action

COMMAND_ACTIONS = {
    "search": Action(everyone.search, needs_argument=True, charged=True, while_paused=False),
    "help": Action(everyone.show_help),
    "status": Action(everyone.status),
    "new": Action(everyone.new),
    "remember": Action(everyone.remember, private=True, needs_argument=True),
    "memory": Action(everyone.memory, private=True),
    "forget": Action(everyone.forget),
    "login": Action(login.login, private=True),
    "reindex": Action(admin.reindex, admin=True),
    "gaps": Action(approving.gaps, admin=True, private=True),
    "approved": Action(approving.manage, admin=True, private=True),
    "lint": Action(curating.lint, admin=True, private=True),
    "draft": Action(curating.draft, admin=True, private=True, while_paused=False),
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
    "propose": Action(approving.propose),
    "approve": Action(approving.approve, admin=True),
    "reject": Action(approving.reject, admin=True),
    "accept_draft": Action(curating.accept, admin=True, private=True),
    "reject_draft": Action(curating.reject, admin=True, private=True),
    "allow": Action(buttons.allow, admin=True, while_paused=False),
}


def spoken_action(text: str) -> tuple[str, Action, str] | None:
    """The name, action and argument of a message that is an order and not a question."""
    if approving.is_approval(text):
        return "nominate", Action(approving.nominate, admin=True, while_paused=False), ""
    if proposed := approving.correction_in(text):
        action = Action(approving.correction, charged=True, while_paused=False)
        return "correction", action, proposed
    return None
