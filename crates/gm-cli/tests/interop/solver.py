"""Runs the `gm-mmap` that GM_MMAP names, or else the debug build."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

PROGRAM = os.environ.get("GM_MMAP", str(Path(__file__).parents[4] / "target/debug/gm-mmap"))


def run(*args: str | Path) -> str:
    """The standard output of a run that succeeds."""
    done = subprocess.run([PROGRAM, *args], capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def marginals(model: Path) -> Any:
    """The JSON answer with the exact marginals of every variable."""
    answer = json.loads(run("solve", model, "--task", "mar", "--json", "--threads", "1"))
    assert answer["status"] == "optimal"
    return answer
