"""Runs the real command line in a scratch folder and reads what it wrote."""

import contextlib
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
COMMAND = [sys.executable, str(ROOT / "main.py")]
UNSEEN_SEED = 2027


def on_one_core() -> None:
    """Pin this process, and so all that it starts. Linux only."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def settings(text: str) -> list[str]:
    """`--set` before each KEY=VALUE."""
    return [word for assignment in text.split() for word in ("--set", assignment)]


def output_of(command: Sequence[Any], **environment: str) -> str:
    finished = subprocess.run(
        list(map(str, command)), env=os.environ | environment, capture_output=True, text=True, check=False
    )
    if finished.returncode:
        raise RuntimeError(f"{command} failed:\n{finished.stderr}")
    return finished.stdout


def watched(command: list[Any]) -> tuple[str, float, float]:
    """A command's last line, its peak megabytes, and the seconds until its first line."""
    started, quiet = time.perf_counter(), os.environ | {"PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=errors, text=True, env=quiet) as child,
    ):
        child.stdout.readline()
        start_up, lines = time.perf_counter() - started, child.stdout.readlines()
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
    return lines[-1], usage.ru_maxrss / 1024, start_up


@contextlib.contextmanager
def trained(game: str, assignments: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        output_of([*COMMAND, "run", game, "--headless", "--out", scratch, *settings(assignments)])
        yield Path(scratch)


def record_of(run: Path) -> dict[str, Any]:
    return json.loads((run / "run.json").read_text())


def rows_of(file: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(file.read_text().splitlines()))


def evaluated(champion: Path, episodes: int, assignments: str = "") -> dict[str, Any]:
    arguments = ["evaluate", champion, "--json", "--episodes", episodes, "--seed", UNSEEN_SEED, *settings(assignments)]
    return json.loads(output_of([*COMMAND, *arguments]))


def fixed_player(game: str, kind: str, folder: Path) -> Path:
    """A champion file for the random or the scripted brain."""
    file = folder / f"{kind}.json"
    file.write_text(json.dumps({"format": 1, "game": game, "brain": {"kind": kind}}))
    return file


def print_row(*cells: Any) -> None:
    """One row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
