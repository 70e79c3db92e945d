"""Two replicas on PostgreSQL and a Chroma server, with each dependency stopped in turn.

    python -m benchmarks.drills.outages

Prints a line of JSON for each outage. Exits with 1 if a question got no reply, or the bot did not
recover by itself.
"""

import asyncio
import json
import sys
import time
from contextlib import AsyncExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from benchmarks.drills.harness import FAKES, Quiz, Server, configure, running
from tests.fakes.chroma_server import ChromaServer
from tests.fakes.llm import FakeLlm, Say, mark_of, prompt_of
from tests.fakes.postgres import Postgres
from tests.support import until, write_wiki

QUESTIONS_EACH = 8  # for each platform, in each phase
PATIENCE_SECONDS = 120


class Drill:
    def __init__(self, quizzes: list[Quiz]) -> None:
        self.quizzes = quizzes
        self.passed = True

    async def ask(self, count: int = QUESTIONS_EACH) -> list[tuple[Quiz, Any]]:
        asked = []
        for _ in range(count):
            asked += [(quiz, await quiz.ask()) for quiz in self.quizzes]
            await asyncio.sleep(0.3)
        return asked

    async def replies(self, asked: list[tuple[Quiz, Any]]) -> list[list[str]]:
        def found() -> list[list[str]]:
            return [
                [p.text for p in q.chat.posts if p.reply_to == each.id or q.chat.follows(p, each)]
                for q, each in asked
            ]

        deadline = time.monotonic() + PATIENCE_SECONDS
        while not all(found()) and time.monotonic() < deadline:
            await asyncio.sleep(0.2)
        await asyncio.sleep(2)  # for streams to finish
        return found()

    def report(self, outage: str, replies: list[list[str]], notice: str, **more: Any) -> None:
        texts = ["\n".join(each) for each in replies]
        result = {
            "outage": outage,
            "asked": len(texts),
            "answered": sum("in rack" in text for text in texts),
            "told_why": sum(notice in text for text in texts) if notice else 0,
            "unexplained": sum(not ("in rack" in t or (notice and notice in t)) for t in texts),
            "posted_twice": sum(len(each) > 1 for each in replies),
        }
        self.passed &= not result["unexplained"]
        print(json.dumps(result | more), flush=True)


def _write(request: dict[str, Any]) -> str:
    """A model that answers with the passage about the server that the question names."""
    prompt = prompt_of(request)
    name = prompt.rpartition("Which rack is the ")[2].split()[0]
    rack = prompt.partition(f"The {name} server is in rack ")[2].partition(".")[0]
    sentence = f"The {name} server is in rack {rack}"
    return f"{sentence} {mark_of(request, sentence)}."


async def _seconds_until(server: Server, question: str, wanted: str) -> float:
    started = time.monotonic()
    async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=60) as client:

        async def works() -> bool:
            await asyncio.sleep(0.5)
            return wanted in (await client.post("/api/chat", json={"message": question})).text

        await until(works, PATIENCE_SECONDS)
    return round(time.monotonic() - started)


async def run(folder: Path) -> bool:
    async with AsyncExitStack() as stack:
        postgres = stack.enter_context(closing(Postgres()))
        chroma = stack.enter_context(closing(ChromaServer(folder / "chroma")))
        llm = stack.enter_context(FakeLlm(_write))
        chats = [await stack.enter_async_context(fake()) for fake in FAKES.values()]
        drill = Drill([Quiz(chat, 10 * QUESTIONS_EACH) for chat in chats])
        pages = drill.quizzes[0].pages
        probe = f"Which rack is the {next(iter(pages)).removesuffix('.md').title()} server in?"
        shared = {"database_url": postgres.new_database(), "chroma_url": chroma.url}
        model = {"base_url": llm.url, "model": "scripted"}
        configure(folder, chats, pages, llm=model, reindex={"watch": True}, **shared)
        leader = await stack.enter_async_context(running(folder, chats))
        server = await stack.enter_async_context(running(folder, chats, WIKIBOT_DATA_DIR="second"))

        asked = await drill.ask()
        await leader.stop()
        killed = time.monotonic()
        await asyncio.sleep(0.2)
        for chat in chats:
            await chat.wait_connected(PATIENCE_SECONDS)
        seconds = round(time.monotonic() - killed, 1)
        replies = await drill.replies(asked + await drill.ask())
        drill.report("the leading replica, killed", replies, "", takeover_seconds=seconds)

        asked = await drill.ask(2)
        await asyncio.to_thread(postgres.stop)
        asked += await drill.ask()
        await asyncio.sleep(15)
        await asyncio.to_thread(postgres.start)
        seconds = await _seconds_until(server, probe, "in rack")
        replies = await drill.replies(asked + await drill.ask(2))
        drill.report("PostgreSQL", replies, "can't reach my database", recovery_seconds=seconds)

        before = chroma.vectors()
        chroma.stop()
        write_wiki(folder / "wiki", {"canteen.md": "# Canteen\n\nThe canteen opens at noon.\n"})
        replies = await drill.replies(await drill.ask())
        await asyncio.to_thread(chroma.start)
        back = time.monotonic()
        await until(lambda: chroma.vectors() > before, PATIENCE_SECONDS)
        drill.report("Chroma", replies, "", recovery_seconds=round(time.monotonic() - back))

        llm.script = [Say("Overloaded", status=503)]
        replies = await drill.replies(await drill.ask())
        llm.script = [_write]
        seconds = await _seconds_until(server, probe, '"generated"')
        drill.report("the model endpoint", replies, "isn't responding", recovery_seconds=seconds)
        return drill.passed


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sys.exit(0 if asyncio.run(run(Path(scratch))) else 1)
