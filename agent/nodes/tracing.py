"""Reporting a node's progress and recording it in the answer's trace."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from agent.answer import Step
from agent.nodes.state import State, Update


def step(name: str, node: Callable[[State], Awaitable[Update]]) -> Any:
    """Wrap a node so that it appears under `name` in progress events and in the trace."""

    async def run(state: State) -> dict[str, Any]:
        if state.listener:
            await state.listener("progress", name)
        started = time.perf_counter()
        update: dict[str, Any] = {**await node(state)}
        elapsed = round((time.perf_counter() - started) * 1000, 1)
        update["trace"] = [Step(step=name, detail=update.pop("detail"), latency_ms=elapsed)]
        return update

    return run
