"""Filling the App Home and the assistant pane when a person opens them."""

from collections.abc import Iterable
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from adapters.optional import OptionalCalls
from adapters.slack import rendering
from adapters.slack.admission import Admission
from adapters.slack.api import Identity
from adapters.slack.reading import Payload
from bot.i18n import catalogue
from bot.messaging.messages import Address, HomeSection, Reply
from bot.messaging.platform import Receiver

_BLOCK_LIMIT = 100
_PROMPT_LIMIT = 4
_SECONDS = 120  # finding the first suggestions costs as much as several questions


class Home:
    def __init__(
        self,
        client: AsyncWebClient,
        identity: Identity,
        admission: Admission,
        optional: OptionalCalls,
    ) -> None:
        self._client = client
        self._identity = identity
        self._admission = admission
        self._optional = optional
        self._filling: set[tuple[str, str, str | None]] = set()

    def on_event(self, event: Payload, receiver: Receiver) -> None:
        """Returns at once, so that the event is acknowledged in time."""
        if event["type"] == "app_home_opened":
            user, channel, thread = event["user"], event.get("channel", ""), None
            tab = event.get("tab")
        elif event["type"] == "assistant_thread_started":  # the pane of apps with `assistant_view`
            started = event["assistant_thread"]
            user, channel, thread = started["user_id"], started["channel_id"], started["thread_ts"]
            tab = "messages"
        else:
            return
        shown = tab == "home" or (tab == "messages" and self._identity.is_assistant)
        key = (user, str(tab), thread)
        if not shown or key in self._filling:
            return
        address = Address(
            platform="slack", channel=channel, thread=thread, user=user, reach="direct"
        )
        fill = self._publish if tab == "home" else self._suggest
        self._filling.add(key)
        task = self._optional.start(f"fill the {tab} tab", fill(address, receiver), _SECONDS)
        task.add_done_callback(lambda _: self._filling.discard(key))

    async def _publish(self, address: Address, receiver: Receiver) -> None:
        sections = await receiver.home(address, await self._language(address))
        view = {"type": "home", "blocks": _blocks(sections)}
        await self._client.views_publish(user_id=address.user, view=view)

    async def _suggest(self, address: Address, receiver: Receiver) -> None:
        questions = await receiver.suggestions(address, await self._language(address))
        await self._client.assistant_threads_setSuggestedPrompts(
            channel_id=address.channel,
            thread_ts=address.thread,
            prompts=[{"title": each, "message": each} for each in questions[:_PROMPT_LIMIT]],
        )

    async def _language(self, address: Address) -> str:
        locale = await self._optional.attempt("read a locale", self._admission.locale(address.user))
        return catalogue.language_of("", locale or "")


def _blocks(sections: Iterable[HomeSection]) -> list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = []
    for section in sections:
        blocks.append({"type": "header", "text": {"type": "plain_text", "text": section.title}})
        for part in rendering.render(Reply(markdown=section.markdown)):
            blocks += part.formatted()["blocks"]
    return blocks[:_BLOCK_LIMIT]
