"""The old name of `agent.quoting.weighing`."""

from agent.quoting.weighing import Evidence, weigh

__all__ = ["Evidence", "weigh"]
