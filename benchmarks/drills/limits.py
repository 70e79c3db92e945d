"""Each stated limit, exceeded under a memory cap.

    python -m benchmarks.drills.limits

Prints a line of JSON for each. Exits with 1 unless each is refused by name within a second.
"""

import asyncio
import io
import json
import os
import resource
import sys
import time
import zipfile
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks.drills.harness import configure, running
from rag.parsing.errors import SkipPageError
from rag.parsing.limits import FileLimits
from rag.sources.base import Entry, SourceError
from rag.sources.registry import open_source
from rag.sources.settings import SourceSettings
from tests.support import WIKI

MIB = 2**20
HEADROOM = 64 * MIB  # what a process may grow by while it refuses


def report(case: str, limit: str, started: float, message: str) -> bool:
    seconds = round(time.monotonic() - started, 3)
    print(json.dumps({"case": case, "seconds": seconds, "message": message[:200]}), flush=True)
    return seconds < 1 and limit in message


def cap_memory(pid: int) -> None:
    status = Path(f"/proc/{pid}/status").read_text()
    used = int(status.partition("VmData:")[2].split()[0]) * 1024
    resource.prlimit(pid, resource.RLIMIT_DATA, (used + HEADROOM, resource.RLIM_INFINITY))


async def requests(folder: Path) -> list[bool]:
    async def pieces() -> AsyncIterator[bytes]:
        for _ in range(200):
            yield b" " * MIB

    configure(folder, [], WIKI)
    async with (
        running(folder, []) as server,
        httpx.AsyncClient(base_url=server.url, trust_env=False) as client,
    ):
        await client.post("/api/chat", json={"message": "Where is the parking gate?"})
        cap_memory(server.pid)
        results = []
        cases = [
            ("question of 500,000 characters", "question_characters", {"message": "a" * 500_000}),
            ("request of 5 MiB", "request_bytes", {"message": "a" * 5 * MIB}),
            ("chunked request of 200 MiB", "request_bytes", None),
        ]
        for case, limit, body in cases:
            started, content = time.monotonic(), None if body else pieces()
            headers = {"Content-Type": "application/json"}
            reply = await client.post("/api/chat", json=body, content=content, headers=headers)
            results.append(report(case, limit, started, reply.text))
        return [*results, (await client.get("/ready")).is_success]


def refusal(settings: SourceSettings, cache: Path) -> str:
    try:
        with open_source(settings, FileLimits(), cache) as source:
            for entry in source.entries():
                if not isinstance(entry, Entry):
                    return entry.reason
                source.read(entry)
    except (SkipPageError, SourceError) as error:
        return str(error)
    return "not refused"


def files(folder: Path) -> list[bool]:
    for name, size in (("text/big.md", 500 * MIB), ("pdf/big.pdf", 5000 * MIB)):
        (folder / name).parent.mkdir()
        with (folder / name).open("wb") as file:
            file.truncate(size)
    with zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        for number in range(250):
            bomb.writestr(f"Page {number}.md", b"a" * 9 * MIB)
    name, data = "Page.md", b"# Page\n\nText.\n"
    for _ in range(6):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr(name, data)
        name, data = "inner.zip", buffer.getvalue()
    (folder / "deep.zip").write_bytes(data)
    cases = [
        ("text page of 500 MiB", "text_page_bytes", "folder", "text"),
        ("PDF of 5 GiB", "file_bytes", "folder", "pdf"),
        ("archive of 2.2 GiB unpacked", "archive_bytes", "notion", "bomb.zip"),
        ("archive 6 levels deep", "archive_depth", "notion", "deep.zip"),
    ]
    cap_memory(os.getpid())
    results = []
    for case, limit, kind, path in cases:
        settings = SourceSettings.model_validate({"name": "a", "type": kind, "path": folder / path})
        results.append(report(case, limit, time.monotonic(), refusal(settings, folder / "cache")))
    return results


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sys.exit(0 if all([*asyncio.run(requests(Path(scratch))), *files(Path(scratch))]) else 1)
