"""Checks what pyproject.toml promises. It needs uv: `pip install uv`."""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import tyro

ROOT = Path(__file__).parents[1]
PLATFORMS = "x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "x86_64-pc-windows-msvc", "aarch64-apple-darwin"
PYTHONS = {"3.11": {"MACOSX_DEPLOYMENT_TARGET": "13.0"}, "3.14": {"MACOSX_DEPLOYMENT_TARGET": "14.0"}}


def platforms() -> None:
    """Resolves ".[all]" from wheels alone, for each platform and for the oldest and newest Python."""
    failures = 0
    for platform in PLATFORMS:
        for python, macos in PYTHONS.items():
            target = ["--python-platform", platform, "--python-version", python, "--no-python-downloads"]
            target += ["--only-binary", ":all:", "--no-binary", "rliable"]  # that one is pure Python
            command = ["uv", "pip", "compile", ROOT / "pyproject.toml", "--extra", "all", *target]
            done = subprocess.run(command, capture_output=True, text=True, env=os.environ | macos)
            print(platform, python, done.stderr if done.returncode else "resolves", flush=True)
            failures += bool(done.returncode)
    sys.exit(failures)


def lowest(tests: tuple[str, ...] = ("tests",)) -> None:
    """Runs the tests with the lowest version that we allow of each of our own dependencies."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [name for extra, names in project["optional-dependencies"].items() if extra != "dev" for name in names]
    pins = [name.partition(",")[0].replace(">=", "==", 1) for name in project["dependencies"] + extras if ">=" in name]
    with tempfile.TemporaryDirectory() as scratch:
        python = Path(scratch, "bin/python")
        subprocess.run(["uv", "venv", "--python", sys.executable, scratch], check=True)
        subprocess.run(["uv", "pip", "install", "--python", python, "-e", f"{ROOT}[all,dev]", *pins], check=True)
        one_thread = os.environ | {"PJRT_NPROC": "1", "OPENBLAS_NUM_THREADS": "1"}
        sys.exit(subprocess.run([python, "-m", "pytest", "-q", *tests], cwd=ROOT, env=one_thread).returncode)


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({"platforms": platforms, "lowest": lowest})
