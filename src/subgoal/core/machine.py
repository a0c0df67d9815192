"""What results and compiled code depend on, of the machine that this runs on."""

import hashlib
import os
import platform

import numpy as np


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def fingerprint() -> str:
    """Code is compiled for a processor's instructions and a number of threads, and a home may serve many machines."""
    instructions = np.show_config("dicts").get("SIMD Extensions")
    facts = platform.node(), instructions, os.environ.get("PJRT_NPROC") or str(usable_cores())
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]
