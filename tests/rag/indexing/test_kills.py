"""kill -9 at random points of a reindex."""

import os
import random
import subprocess

from rag.indexing.indexer import Run
from rag.search.audience import Audience
from tests.support import environment, write_wiki

# One process imports everything, then forks a child for each run. The child kills itself at the
# given SQL statement or commit, so the points are spread over the run and repeatable.
RUNNER = """
import os, sys, itertools
from sqlalchemy import Engine, event
import bot.app.services, rag.parsing.markdown, ctranslate2, tokenizers
from bot.config.loading import LiveConfig
from rag.indexing.indexer import Run

for line in sys.stdin:
    if not (child := os.fork()):
        services, steps = bot.app.services.Services(LiveConfig()), itertools.count(1)
        def step(*_):
            if next(steps) == int(line):
                os.kill(os.getpid(), 9)
        event.listen(Engine, "after_cursor_execute", step)
        event.listen(Engine, "commit", step)
        services.indexer().index(Run())
        os._exit(min(next(steps), 255))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def pages(edition):
    return {f"{n}.md": f"# Room {n}\n\nRoom {n} is in edition{edition}.\n" for n in range(6)}


def test_a_kill_never_leaves_a_broken_or_mixed_index(open_services, tmp_path):
    services = open_services(pages(0))
    runner = subprocess.Popen(
        [os.sys.executable, "-c", RUNNER],
        cwd=tmp_path,
        env=environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def run(edition, kill_at):
        write_wiki(tmp_path / "wiki", pages(edition))
        print(kill_at, file=runner.stdin, flush=True)
        return int(runner.stdout.readline())

    def editions():
        services.library.refresh()
        view = services.library.view(Audience(frozenset(["wiki"])))
        hits = view.search("room", k=10, rerank=False)
        assert len(hits) == 6 and not view.keywords_only
        return {int(hit.chunk.text.split("edition")[1].strip(".")) for hit in hits}

    with runner:
        steps, serving, switched = run(1, 0), {1}, 0
        for edition, point in enumerate(random.Random(7).sample(range(1, steps - 1), 20), 2):
            assert run(edition, point) == -9
            now = editions()
            assert now in (serving, {edition})
            serving, switched = now, switched + (now == {edition})
    assert 0 < switched < 20, "kills fell on both sides of the switch"
    assert services.indexer().index(Run()).failures == []
    assert editions() == {21}
