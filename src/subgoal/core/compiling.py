"""Keeps compiled code between processes, so that only a user's first run of a kind waits for the compiler."""

import contextlib
import warnings

import jax
import platformdirs

from subgoal.core.machine import fingerprint

MOST_BYTES = 2**28
SLOW_SECONDS = 0.05


def use_cache() -> None:
    """Unless JAX has been given a cache already. Ours is private to the user, since it holds code and maps."""
    settings = jax.config.values
    if settings["jax_compilation_cache_dir"] is not None or not settings["jax_enable_compilation_cache"]:
        return
    with contextlib.suppress(OSError):  # a home that cannot be written costs only time
        (folder := platformdirs.user_cache_path("subgoal")).mkdir(0o700, parents=True, exist_ok=True)
        jax.config.update("jax_compilation_cache_dir", str(folder / fingerprint()))
        jax.config.update("jax_compilation_cache_max_size", MOST_BYTES)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", SLOW_SECONDS)
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")  # so does damage
