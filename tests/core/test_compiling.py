import os
import subprocess
import sys

import pytest

SCRIPT = (
    "import jax; from subgoal.core.compiling import use_cache; use_cache(); print(jax.config.jax_compilation_cache_dir)"
)


@pytest.mark.skipif(sys.platform != "linux", reason="the cache's place is set as on Linux")
def test_the_cache_is_private_and_apart_for_each_number_of_threads(tmp_path):
    def folder(**more):
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path)} | more
        return subprocess.check_output([sys.executable, "-c", SCRIPT], env=env, text=True).strip()

    one, two = folder(PJRT_NPROC="1"), folder(PJRT_NPROC="2")
    assert one != two
    assert one.startswith(str(tmp_path / "subgoal"))
    assert (tmp_path / "subgoal").stat().st_mode & 0o777 == 0o700
    assert folder(JAX_COMPILATION_CACHE_DIR="theirs") == "theirs"
