import os


def available() -> int:
    """The cores that this process may run on, which `taskset` or a container's cpuset can narrow."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
