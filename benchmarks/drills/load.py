"""1,000 questions from 50 users over all three platforms, while the wiki is being reindexed.

    python -m benchmarks.drills.load [--per-second N]

Prints JSON. Exits with 1 if a question got no reply, an acknowledgement took a second, or memory
grew by a tenth between the second and the last quarter of the run.
"""

import argparse
import asyncio
import json
import statistics
import sys
import time
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.drills.harness import FAKES, Quiz, Server, configure, running
from tests.support import write_wiki

QUESTIONS, USERS = 1000, 50
EDITED_PAGES, EDIT_SECONDS = 40, 10


async def drill(folder: Path, per_second: float) -> dict[str, Any]:
    async with AsyncExitStack() as stack:
        chats = [await stack.enter_async_context(fake()) for fake in FAKES.values()]
        quizzes = [Quiz(chat, QUESTIONS // len(chats) + 1) for chat in chats]
        askers = [(quizzes[n % 3], quizzes[n % 3].chat.add_member(n)) for n in range(USERS)]
        limits = {"questions_per_minute": 10, "questions_per_day": 300}
        configure(folder, chats, quizzes[0].pages, limits=limits, reindex={"watch": True})
        server = await stack.enter_async_context(running(folder, chats))
        memory: list[float] = []
        background = asyncio.gather(_keep_editing(folder), _watch_memory(server, memory))
        started, cpu = time.monotonic(), server.cpu_seconds()
        for number in range(QUESTIONS):
            quiz = quizzes[number % 3]
            users = [user for each, user in askers if each is quiz]
            await quiz.ask(user=users[number // 3 % len(users)])
            await asyncio.sleep(started + (number + 1) / per_second - time.monotonic())
        for _ in range(600):
            if not any(map(_ignored, quizzes)):
                break
            await asyncio.sleep(1)
        background.cancel()
        await asyncio.gather(background, return_exceptions=True)
        waits = sorted(p.sent - q.asked[name].sent for q in quizzes for name, p in q.replies())
        acks = [one.ack_seconds or 0 for chat in chats for one in chat.said]
        quarter = len(memory) // 4
        return {
            "asked": QUESTIONS,
            "per_second": per_second,
            "answered": QUESTIONS - sum(len(quiz.unanswered()) for quiz in quizzes),
            "no_reply": sum(map(_ignored, quizzes)),
            "answered_twice": sum(quiz.report()["answered_twice"] for quiz in quizzes),
            "slowest_ack_seconds": round(max(acks), 2),
            "median_answer_seconds": round(statistics.median(waits), 2),
            "p95_answer_seconds": round(waits[len(waits) * 95 // 100], 2),
            "cpu_seconds_per_question": round((server.cpu_seconds() - cpu) / QUESTIONS, 2),
            "second_quarter_mb": round(statistics.median(memory[quarter : 2 * quarter])),
            "last_quarter_mb": round(statistics.median(memory[-quarter:])),
            "reindexes": sum(
                "Read " in line for line in server.log.read_text("utf-8").splitlines()
            ),
        }


def _ignored(quiz: Quiz) -> int:
    """Questions with neither an answer nor a reason."""
    waiting = [quiz.asked[name] for name in quiz.unanswered()]
    return sum(
        not any(
            post.reply_to == each.id or quiz.chat.follows(post, each) for post in quiz.chat.posts
        )
        for each in waiting
    )


async def _keep_editing(folder: Path) -> None:
    for edition in range(1000):
        text = f"Edition {edition} of the minutes records that the meeting was held. " * 10
        pages = {f"minutes/{n}.md": f"# Minutes {n}\n\n{text}\n" for n in range(EDITED_PAGES)}
        write_wiki(folder / "wiki", pages)
        await asyncio.sleep(EDIT_SECONDS)


async def _watch_memory(server: Server, samples: list[float]) -> None:
    for _ in range(3600):
        samples.append(server.megabytes())
        await asyncio.sleep(1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--per-second", type=float, default=4)
    with TemporaryDirectory() as folder:
        result = asyncio.run(drill(Path(folder), parser.parse_args().per_second))
    print(json.dumps(result, indent=2))
    flat = result["last_quarter_mb"] < 1.1 * result["second_quarter_mb"]
    return int(bool(result["no_reply"]) or result["slowest_ack_seconds"] >= 1 or not flat)


if __name__ == "__main__":
    sys.exit(main())
