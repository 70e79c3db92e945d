"""Which handler serves each command and button, and which collaborators it gets."""

from collections.abc import Mapping
from functools import partial

from bot.app.services import Services
from bot.commands import admin, approving, buttons, curating, everyone, login, status
from bot.commands.call import Action
from bot.commands.table import CommandTable


def command_table(services: Services) -> CommandTable:
    approvals, database, views = services.approvals, services.database, services.views
    nominate = partial(approving.nominate, approvals, database, views, services.platforms)
    correction = partial(approving.correction, approvals, database, views, services.access)
    admin_commands = _admin_commands(services)
    return CommandTable(
        commands=_user_commands(services, admin_commands) | admin_commands,
        buttons=_buttons(services),
        nominate=Action(nominate, admin=True, editors=True, while_paused=False),
        correction=Action(correction, charged=True, while_paused=False),
        pages_to_hide=services.moderation.pages_to_hide,
    )


def _user_commands(services: Services, admin_commands: Mapping[str, Action]) -> dict[str, Action]:
    config, database, access = services.config, services.database, services.access
    views, memory = services.views, services.memory
    search = partial(everyone.search, views, services.platforms)
    show_status = partial(status.status, config, database, access, views, services.connections)
    return {
        "search": Action(search, charged=True, while_paused=False),
        "help": Action(partial(everyone.show_help, config, access, admin_commands)),
        "status": Action(show_status),
        "new": Action(partial(everyone.new, database)),
        "remember": Action(partial(everyone.remember, memory), private=True),
        "memory": Action(partial(everyone.show_memory, memory), private=True),
        "forget": Action(partial(everyone.forget, services.feedback)),
        "login": Action(partial(login.login, services.tokens), private=True),
    }


def _admin_commands(services: Services) -> dict[str, Action]:
    moderation, views = services.moderation, services.views
    public, private = partial(Action, admin=True), partial(Action, admin=True, private=True)
    editing = partial(private, editors=True)
    return {
        "reindex": public(partial(admin.reindex, moderation)),
        "gaps": editing(partial(approving.gaps, services.gaps, views)),
        "approved": editing(
            partial(approving.manage, services.approved, services.approvals, views)
        ),
        "lint": editing(partial(curating.lint, services.linter, views)),
        "draft": editing(partial(curating.draft, services.drafts, views), while_paused=False),
        "add": public(partial(admin.add, moderation)),
        "hide": private(partial(admin.hide, moderation, views)),
        "unhide": private(partial(admin.unhide, moderation, services.access)),
        "pause": public(partial(admin.pause, moderation)),
        "resume": public(partial(admin.resume, moderation)),
    }


def _buttons(services: Services) -> dict[str, Action]:
    feedback, approvals = services.feedback, services.approvals
    editing = partial(Action, admin=True, editors=True)
    drafts, views = services.drafts, services.views
    return {
        "helpful": Action(partial(buttons.helpful, feedback)),
        "not_helpful": Action(partial(buttons.not_helpful, feedback)),
        "share": Action(partial(approving.share, feedback)),
        "person": Action(partial(buttons.person, services.handover, feedback)),
        "pass_on": Action(partial(buttons.pass_on, services.handover, feedback), private=True),
        "keep": Action(partial(buttons.keep, services.memory, feedback), private=True),
        "forget_fact": Action(partial(buttons.forget_fact, services.memory), private=True),
        "show": Action(partial(buttons.show, views), while_paused=False),
        "rest": Action(partial(buttons.rest, views, feedback), while_paused=False),
        "propose": Action(partial(approving.propose, approvals)),
        "approve": editing(partial(approving.approve, approvals, views)),
        "reject": editing(partial(approving.reject, approvals, views)),
        "accept_draft": editing(partial(curating.accept, drafts, views), private=True),
        "reject_draft": editing(partial(curating.reject, drafts, views), private=True),
        "allow": Action(
            partial(buttons.allow, services.tool_calls), admin=True, while_paused=False
        ),
    }
