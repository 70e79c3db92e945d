"""Time the product on one question set, beside the baseline. See docs/benchmarks.md.

    python -m benchmarks.speed SET --work FOLDER [--baseline PYTHON] [--only PART...]

It needs Linux and an otherwise idle machine. The parts are `index`, `serve` and `tenfold`;
`prepare` builds the tenfold wiki ahead of time, and measures nothing.
"""

import asyncio
import json
import shutil
import signal
import sys
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
import numpy as np

from benchmarks.drills.harness import Server
from benchmarks.quality import indexed, parser
from benchmarks.question_sets import QuestionSet, print_table
from bot.access.audiences import LOCAL_USER
from bot.app.services import Services
from bot.config.loading import LiveConfig
from rag.indexing.indexer import Run
from rag.models.heads import Embedder, unit_rows
from rag.models.settings import ModelSettings
from rag.models.store import JUDGES, Models
from rag.search.audience import Audience
from tests.support import until, wikibot

Figures = dict[str, float]

PARTS = ("prepare", "index", "serve", "tenfold")
COPIES = 10
ROUNDS = 3


class SyntheticModels(Models, Embedder):
    """Embeds a passage as a blurred copy of some real vector, so that the vectors cluster."""

    def __init__(self, real: np.ndarray) -> None:
        super().__init__(ModelSettings())
        self._real = real
        self._random = np.random.default_rng(0)

    def embedder(self, name: str, *, wait: bool = True) -> Embedder:
        return self

    def embed_passages(self, texts: Sequence[str]) -> np.ndarray:
        rows = self._random.choice(self._real, len(texts))
        return unit_rows(list(rows + self._random.normal(0, 0.02, rows.shape)))

    embed_queries = embed_passages


async def prepare_tenfold(original: QuestionSet, folder: Path) -> None:
    """Ten copies of each page under different titles, indexed, with Chroma filled."""
    if (folder / "prepared").exists():
        return
    async with indexed(original, Models(ModelSettings())) as services:
        view = await services.direct.view(LOCAL_USER)
        vectors = [view.vectors(source, info.path) for source, info in view.pages()]
    for path in (original.folder / "wiki").rglob("*.md"):
        text = path.read_text("utf-8")
        for copy in range(COPIES):
            target = folder / "wiki" / str(copy) / path.relative_to(original.folder / "wiki")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text.replace("# ", f"# Site{copy} ", 1), "utf-8")
    shutil.copy(original.folder / "config.yaml", folder)
    models = SyntheticModels(np.concatenate([rows for rows in vectors if rows is not None]))
    services = Services(LiveConfig(folder / "config.yaml"), models=models, serving=True)
    services.indexer().index(Run())
    services.library.refresh()
    await services.close()
    (folder / "prepared").touch()


@asynccontextmanager
async def serving(folder: Path) -> AsyncIterator[tuple[Server, httpx.Client, float]]:
    """A real server, a client for it, and the seconds until its index was complete."""
    server = Server(folder, [])
    started = time.perf_counter()
    try:
        await server.start(3600)
        with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
            yield server, client, time.perf_counter() - started
    finally:
        await server.stop(signal.SIGTERM)


async def settle(server: Server) -> None:
    """Wait for the work that a server does after it is ready."""
    before = -1.0
    while server.cpu_seconds() - before > 0.2:
        before = server.cpu_seconds()
        await asyncio.sleep(1)


def peak_megabytes(server: Server) -> float:
    status = Path(f"/proc/{server.pid}/status").read_text("ascii")
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def milliseconds(call: Callable[[str], object], questions: Sequence[str]) -> list[float]:
    times = []
    for question in questions:
        started = time.perf_counter()
        call(question)
        times.append((time.perf_counter() - started) * 1000)
    return times


async def time_search(folder: Path, questions: Sequence[str]) -> float:
    """In one process and through Chroma, as the baseline is timed."""
    services = Services(LiveConfig(folder / "config.yaml"), serving=True)
    library, audience = services.library, Audience(frozenset(["wiki"]))
    library.refresh()
    times = milliseconds(lambda text: library.view(audience).search(text, rerank=False), questions)
    await services.close()
    return float(np.median(times))


def time_answers(client: httpx.Client, questions: Sequence[str]) -> list[float]:
    return milliseconds(
        lambda text: client.post("/api/chat", json={"message": text}).raise_for_status(), questions
    )


async def measure_index(folder: Path) -> Figures:
    shutil.rmtree(folder / "data", ignore_errors=True)
    async with serving(folder) as (server, _, seconds):
        await settle(server)
        return {"first index, s": seconds, "first index, peak MB": peak_megabytes(server)}


async def measure_serving(folder: Path, questions: Sequence[str]) -> Figures:
    async with serving(folder) as (server, _, _):
        await settle(server)
    async with serving(folder) as (server, client, seconds):
        await settle(server)
        answers = time_answers(client, questions)
        searches = milliseconds(
            lambda text: client.post("/api/search", json={"query": text, "rerank": False}),
            questions,
        )
        megabytes = peak_megabytes(server)
    started = time.perf_counter()
    wikibot(folder, "index").check_returncode()
    return {
        "unchanged index, whole command, s": time.perf_counter() - started,
        "restart to ready, s": seconds,
        "search, median ms": await time_search(folder, [*questions] * ROUNDS),
        "search over HTTP, median ms": float(np.median(searches)),
        "answer, median ms": float(np.median(answers)),
        "answer, p95 ms": float(np.percentile(answers, 95)),
        "server, peak MB": megabytes,
    }


async def measure_tenfold(folder: Path, questions: Sequence[str]) -> Figures:
    async with serving(folder) as (server, client, seconds):
        await settle(server)
        time_answers(client, questions[:10])
        word = f"marker{time.time_ns()}"
        with next((folder / "wiki").rglob("*.md")).open("a", encoding="utf-8") as page:
            page.write(f"\n\n## Edit\n\nThe new word is {word}.\n")
        started = time.perf_counter()
        request = {"query": f"The new word is {word}", "rerank": False}

        async def is_live() -> bool:
            await asyncio.sleep(0.1)
            return word in client.post("/api/search", json=request).text

        await until(is_live, 120)
        edit_seconds = time.perf_counter() - started
        await settle(server)
        megabytes = peak_megabytes(server)
    return {
        "tenfold: restart to ready, s": seconds,
        "tenfold: search, median ms": await time_search(folder, [*questions] * ROUNDS),
        "tenfold: edit to live, s": edit_seconds,
        "tenfold: server, peak MB": megabytes,
    }


async def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--baseline", type=Path, help="the Python of the baseline's environment")
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument("--effort", choices=["fast", *JUDGES], default="balanced")
    options = arguments.parse_args()
    question_set = QuestionSet(options.sets[0], options.work.absolute() / options.sets[0].name)
    folder, tenfold = question_set.folder, question_set.folder / "tenfold"
    cases = question_set.cases(options.sample)
    questions = [case.question for case in cases]
    models = Models(question_set.write(options.effort).current.models)
    models.fetch("english")
    models.fetch_judge()
    figures: Figures = {}

    def record(new: Figures) -> None:
        figures.update(new)
        print(json.dumps(new), file=sys.stderr, flush=True)

    if "index" in options.only:
        record(await measure_index(folder))
        shutil.rmtree(folder / "baseline", ignore_errors=True)
    if "serve" in options.only:
        record(await measure_serving(folder, questions))
    if options.baseline:
        baseline = question_set.run_baseline(options.baseline, "english", cases * ROUNDS)
        times = [result["ms"] for result in baseline["results"]]
        record({"baseline: search, median ms": float(np.median(times))})
        if "index" in options.only:
            record({"baseline: first index, s": baseline["index_seconds"]})
    if {"prepare", "tenfold"} & {*options.only}:
        await prepare_tenfold(question_set, tenfold)
    if "tenfold" in options.only:
        record(await measure_tenfold(tenfold, questions))
    print_table(["Figure", "Value"], [[name, f"{value:.1f}"] for name, value in figures.items()])


if __name__ == "__main__":
    asyncio.run(main())
