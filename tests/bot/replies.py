"""Settings that force or rule out an unsure reply, and a page too long to quote whole."""

NEVER_SURE = {"min_confidence": 1, "strict_confidence": 1, "unsure_confidence": 0}
NEVER_UNSURE = {"unsure_confidence": 1}

RESTART = "How do I restart the billing service?"


def runbook(steps=40):
    lines = (
        f"{n}. Drain shard {n} and wait until its queue is empty.\n" for n in range(1, steps + 1)
    )
    return f"# Billing\n\n## Restarting\n\nTo restart the billing service:\n\n{''.join(lines)}"


RUNBOOK = {"billing.md": runbook()}
