"""What this machine has to offer, for choosing defaults."""

import os
from contextlib import suppress
from pathlib import Path

# A container sees its own limit here, under cgroup v2 and v1.
_LIMIT_FILES = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


def memory_bytes() -> int:
    """The machine's memory, or a container's limit if that is lower. 0 on Windows."""
    if not hasattr(os, "sysconf"):
        return 0
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for file in _LIMIT_FILES:
        with suppress(OSError, ValueError):  # no such file, or "max" for no limit
            sizes.append(int(file.read_text("ascii")))
    return min(sizes)
