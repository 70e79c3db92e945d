"""Coming back to a thread: when the wiki has learnt the answer, or has changed what it said."""

import asyncio
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from uuid import uuid4

from agent.answer import Answer
from agent.question import Question
from bot.access.stored_answers import wiki_sources
from bot.answering.passage_changes import changed_quote
from bot.chat.delivery import NOTICE, outbox_row
from bot.chat.replies import turn_post
from bot.curation.gaps import find_gaps, gaps_markdown
from bot.i18n import catalogue
from bot.messaging.messages import Address, Post, Reply, channel_address
from bot.messaging.refusals import RefusedError
from bot.messaging.wording import answer_reply
from bot.services import Services
from rag.library import View
from storage.admin import controls
from storage.conversations import turns
from storage.conversations.tables import Turn
from storage.database import Database
from storage.index import versions
from storage.locks import Lock
from storage.queues import outbox

Changes = Mapping[tuple[str, str], float]  # when each page last changed

_MOST_TURNS = 2000


async def send_notices(services: Services) -> None:
    """Does nothing until an edit has stood for `settle_minutes`, so it can be called often."""
    database, settings = services.database, services.config.notices
    settled_at = time.time() - settings.settle_minutes * 60
    seen = await database.call(controls.flag, "notices")
    if not any(at <= settled_at for at in (await database.call(versions.changes, seen)).values()):
        return
    # In the middle of a run, a page that moves is gone from one place and not yet in the other.
    if await services.paused() or await database.call(_indexing):
        return
    await asyncio.to_thread(services.library.refresh)
    since = time.time() - settings.recent_days * 86_400
    changes = await database.call(versions.changes, since)
    settled = {page: at for page, at in changes.items() if at <= settled_at}
    kinds = (
        (settings.corrections, "answered", _correction),
        (settings.answers, "abstained", _late_answer),
    )
    for enabled, status, make in kinds:
        room = settings.most_per_run if enabled else 0
        told: set[tuple[str, str]] = set()
        for turn in await database.call(turns.standing, status, since, _MOST_TURNS):
            if not room:
                break
            fresh = {page: at for page, at in settled.items() if at > turn.created_at}
            # A notice takes the turn's place, so it waits until all of its pages have settled.
            cited = ((each["source"], each["path"]) for each in turn.answer["sources"])
            waits = any(changes.get(page, 0) > settled_at for page in cited)
            view = await _reachable_view(services, turn) if fresh and not waits else None
            if view and (found := await make(services, turn, fresh, view)):
                answer, shown = found
                repeated = (turn.session_id, answer.answer) in told
                told.add((turn.session_id, answer.answer))
                room -= await _notify(services, turn, None if repeated else answer, shown)
    await database.call(controls.set_flag, "notices", settled_at)


async def send_digest(services: Services) -> None:
    config, week = services.config, float(f"{datetime.now(UTC):%G%V}")
    if not (config.notices.weekly_digest and config.admin_channel):
        return
    if await services.paused() or await services.database.call(controls.flag, "digest") == week:
        return
    address = channel_address(config.admin_channel)
    await services.access.admit(address)
    if gaps := await find_gaps(services, await services.view(address)):
        post = Post(address=address, reply=Reply(markdown=gaps_markdown(gaps, "en")))
        await services.database.call(outbox.add, outbox_row(f"digest {week}", "digest", post))
    await services.database.call(controls.set_flag, "digest", week)


def _indexing(database: Database) -> bool:
    lock = Lock(database, "index")
    free = lock.acquire()
    lock.release()
    return not free


async def _reachable_view(services: Services, turn: Turn) -> View | None:
    """None where the bot cannot, or may no longer, post."""
    address = Address.model_validate(turn.address)
    if turn.platform != "web":
        off = services.config.channel(address.platform, address.channel).mode == "off"
        if off or turn.platform not in services.platforms or address.reach == "ephemeral":
            return None
        try:
            await services.access.admit(address)
        except RefusedError:
            return None  # the next edit brings another try
    return await services.view(address)


async def _correction(
    services: Services, turn: Turn, fresh: Changes, view: View
) -> tuple[Answer, Answer] | None:
    """Returns the answer as it now stands, and the part of it to show."""
    old = Answer.model_validate(turn.answer)
    hidden = await services.database.call(controls.hidden)
    parts, kept, shown = [], [], []
    for source in wiki_sources(old.sources):
        page = (source.source, source.path)
        if source.source not in view.audience.sources or page in hidden:
            return None
        change = await asyncio.to_thread(changed_quote, source, view) if page in fresh else None
        if change is None:
            kept += [source] if view.info(*page) else []
        elif change.source:
            lead = catalogue.text("notice.changed", turn.language)
            parts.append(f"{lead}\n\n{change.text}\n\n[{source.n}]")
            shown.append(change.source)
        else:
            parts.append(catalogue.text("notice.removed", turn.language))
    if not parts:
        return None
    text = "\n\n".join(dict.fromkeys(parts))
    answer = Answer(status="answered", answer=text, confidence=old.confidence, sources=shown)
    return answer.model_copy(update={"sources": [*shown, *kept]}), answer


async def _late_answer(
    services: Services, turn: Turn, fresh: Changes, view: View
) -> tuple[Answer, Answer] | None:
    nearest = await asyncio.to_thread(view.search, turn.query, rerank=False)
    if not any((hit.source, hit.info.path) in fresh for hit in nearest):
        return None
    question = Question(turn.query, turn.language, strict=True, use_model=False)
    async with services.answering:
        answer = (await services.agent.ask(question, view)).answer
    pages = {(each.source, each.path) for each in answer.sources}
    if answer.status != "answered" or not pages & fresh.keys():
        return None
    for later in await services.database.call(turns.of_session, turn.session_id):
        heard = {each["snippet"] for each in later.answer["sources"]}
        if later.created_at > turn.created_at and answer.sources[0].snippet in heard:
            await services.database.call(outbox.add_notice, turn.id, None, [])
            return None
    lead = catalogue.markdown("notice.answered", turn.language, question=turn.question[:150])
    answer = answer.model_copy(update={"answer": f"{lead}\n\n{answer.answer}", "trace": []})
    answer.warnings = []
    return answer, answer


async def _notify(services: Services, turn: Turn, answer: Answer | None, shown: Answer) -> bool:
    """Without an answer, the thread has had this very note, and the turn is only closed."""
    if answer is None:
        await services.database.call(outbox.add_notice, turn.id, None, [])
        return False
    answer.id, answer.session_id = uuid4().hex, turn.session_id
    fields = {"id": answer.id, "answer": answer.model_dump(), "status": answer.status}
    notice = Turn.model_validate(turn.model_dump() | fields)
    notice.notice, notice.consulted, notice.tokens, notice.created_at = True, [], 0, time.time()
    rows = []
    if turn.platform in services.platforms:
        post = turn_post(services, notice)
        reply = answer_reply(shown, turn.language, post.reply.buttons[:2] if shown.sources else ())
        post = post.model_copy(update={"reply": reply})
        rows.append(outbox_row(NOTICE + turn.id, turn.conversation, post))
    return await services.database.call(outbox.add_notice, turn.id, notice, rows)
