import os
import shutil
import subprocess
import sys

from tests.helpers import run_arguments


def test_the_wheel_runs_read_only_with_no_home_from_another_folder(site, tmp_path):
    site, work = (
        shutil.copytree(site, tmp_path / "site", ignore=shutil.ignore_patterns("__pycache__")),
        tmp_path / "work",
    )
    work.mkdir()
    # Root ignores permissions, so files stand where the cache folders would have to be.
    (tmp_path / "home").touch()
    for package in list(site.rglob("__init__.py")):
        (package.parent / "__pycache__").touch()
    before = set(site.rglob("*"))
    environment = {
        name: value for name, value in os.environ.items() if name not in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    }
    environment |= {"PYTHONPATH": str(site), "HOME": str(tmp_path / "home")}
    command = [sys.executable, "-m", "evoarena", *run_arguments("arena", "run", 1, brain="random")]
    finished = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stderr
    assert (work / "run/gen_0.csv").exists()
    assert set(site.rglob("*")) == before
