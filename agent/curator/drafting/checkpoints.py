"""Serialising the workflow's checkpoint, which is stored in the draft's row.

A run works on a checkpointer in memory, and its last checkpoint is stored in one transaction with
the draft. So a run that fails or is killed leaves the draft waiting just as it was, and a decision
can never reach text that its admin has not seen.
"""

from collections import defaultdict

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver

THREAD: RunnableConfig = {"configurable": {"thread_id": "draft", "checkpoint_ns": ""}}


def dump(saver: InMemorySaver) -> bytes:
    last = saver.get_tuple(THREAD)
    assert last
    form, data = saver.serde.dumps_typed([last.checkpoint, last.metadata, last.pending_writes])
    return form.encode() + b"\n" + data


def restore(stored: bytes) -> InMemorySaver:
    saver = InMemorySaver()
    form, _, data = stored.partition(b"\n")
    checkpoint, metadata, pending = saver.serde.loads_typed((form.decode(), data))
    config = saver.put(THREAD, checkpoint, metadata, checkpoint["channel_versions"])
    by_task = defaultdict(list)
    for task, channel, value in pending or ():
        by_task[task].append((channel, value))
    for task, writes in by_task.items():
        saver.put_writes(config, writes, task)
    return saver
