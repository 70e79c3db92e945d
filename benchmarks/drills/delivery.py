"""Nothing lost: 300 questions over 30 threads, with duplicates, 429s, a dropped socket and a kill.

    python -m benchmarks.drills.delivery [slack] [discord] [telegram]

Prints a line of JSON for each platform. Exits with 1 if a question went unanswered, a thread was
answered out of order, an acknowledgement was late, or more came twice than a kill can explain.
"""

import argparse
import asyncio
import json
import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.drills.harness import FAKES, Quiz, Server, configure, running
from tests.fakes.chat import Message

THREADS, ROUNDS = 30, 10
DROP_ROUND, KILL_ROUND, RESTART_ROUND = 3, 6, 7
SLACK_ACK_SECONDS = 3  # the others set messages no deadline
PATIENCE_SECONDS = 300


async def drill(platform: str, folder: Path) -> dict[str, Any]:
    async with FAKES[platform]() as chat:
        chat.retry_after = 1
        quiz = Quiz(chat, THREADS * ROUNDS)
        configure(folder, [chat], quiz.pages)
        async with running(folder, [chat]) as server:
            started = time.monotonic()
            threads, waiting = await _ask_everything(quiz, server)
            await quiz.wait_for_replies(PATIENCE_SECONDS)
            seconds = round(time.monotonic() - started)
            await asyncio.sleep(3)  # for any second answer to show
            return quiz.report() | {
                "threads_out_of_order": sum(not _in_order(quiz, thread) for thread in threads),
                "waiting_at_kill": waiting,
                "seconds": seconds,
            }


async def _ask_everything(quiz: Quiz, server: Server) -> tuple[list[list[Message]], int]:
    """Return each thread's questions, and how many had no answer when the server was killed."""
    chat, chance = quiz.chat, random.Random(0)
    threads: list[list[Message]] = [[] for _ in range(THREADS)]
    waiting = 0
    for number in range(1, ROUNDS + 1):
        chat.fail("post", "throttle", times=3)
        for position, thread in enumerate(threads):
            thread.append(await quiz.ask(after=thread[0] if thread else None))
            if chance.random() < 0.2:
                await chat.redeliver(chance.choice(thread))
            if position == THREADS // 2 and number == DROP_ROUND:
                await chat.drop_connection()
            if position == THREADS // 2 and number == KILL_ROUND:
                waiting = len(quiz.unanswered())
                await server.stop()
            await asyncio.sleep(0.03)
        if number == RESTART_ROUND:
            await server.start()
            await chat.wait_connected(60)
    return threads, waiting


def _in_order(quiz: Quiz, thread: list[Message]) -> bool:
    answered = [quiz.asked[name] for name, _ in quiz.replies() if quiz.asked[name] in thread]
    positions = [thread.index(question) for question in answered]
    return positions == sorted(positions)


def passed(result: dict[str, Any]) -> bool:
    # A thread has one reply in flight at a time, and only such a reply can be posted again.
    return (
        not (result["unanswered"] or result["other_posts"] or result["threads_out_of_order"])
        and result["answered_twice"] <= THREADS
        and (result["platform"] != "slack" or result["slowest_ack_seconds"] < SLACK_ACK_SECONDS)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("platforms", nargs="*", help=f"any of {', '.join(FAKES)}; all by default")
    platforms = parser.parse_args().platforms or list(FAKES)
    if unknown := set(platforms) - FAKES.keys():
        parser.error(f"there is no platform named {min(unknown)}")
    failures = 0
    for platform in platforms:
        with TemporaryDirectory() as folder:
            result = asyncio.run(drill(platform, Path(folder)))
            print(json.dumps(result), flush=True)
            if not passed(result):
                failures += 1
                for log in Path(folder).glob("*.log"):
                    lines = log.read_text("utf-8").splitlines()
                    trouble = [line for line in lines if '"level": "info"' not in line]
                    print(*trouble[-20:], sep="\n", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
