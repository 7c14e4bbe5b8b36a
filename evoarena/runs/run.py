"""The training loop of every game: ask, play, tell, write."""

import contextlib
import dataclasses
import importlib.metadata
import platform
import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import threadpoolctl

import evoarena
from evoarena.errors import UsageError
from evoarena.games.game import Results
from evoarena.games.settings import ContestTraining
from evoarena.plugins import require_plugins
from evoarena.runs.champion import champion_header
from evoarena.runs.checkpoint import load_checkpoint, save_checkpoint
from evoarena.runs.cluster import available_cores, open_cluster
from evoarena.runs.contest import Contest
from evoarena.runs.folder import MapRecord, Record, RunFolder
from evoarena.runs.match import Match, Round
from evoarena.runs.population import Generation, Population
from evoarena.runs.retest import overall_champion
from evoarena.runs.settings import Setup, resolve
from evoarena.runs.solo import Solo
from evoarena.runs.workers import Workers
from evoarena.runs.writer import RunWriter, check_unused, lock_folder

_LIBRARIES = ("numpy", "numba", "esper", "deap", "torch", "cmaes")
_DEFAULT_GENERATIONS = 30
_TICKS_A_SLICE = 200  # between looks at the stop flag
_CHECKPOINT_SHARE = 0.02  # of the time, at most
_CHECKPOINT_SECONDS = 2.0  # between checkpoints, at least
_RECORD_SECONDS = 0.25  # between updates of run.json
_WORKERS_PAY_ABOVE = 0.015  # seconds of play in a generation
_WORKERS_START_AFTER = 0.5  # seconds of play; a shorter run would end before they were ready
_LIMITS = ("generations", "minutes", "agent_steps")


@dataclasses.dataclass
class Totals:
    generations: int = 0
    ticks: int = 0
    agent_steps: int = 0
    updates: int = 0
    seconds: float = 0.0
    elapsed: float = 0.0
    checkpoint_seconds: float = 0.0


class Run:
    """A run in progress. Iterate over it, or call `begin`, `advance` and `conclude` as a viewer does.

    Making one compiles kernels but writes nothing; `start` or `resume` opens its folder.
    """

    def __init__(self, setup: Setup) -> None:
        if setup.settings.seed is None:
            setup = Setup(setup.game, setup.settings.model_copy(update={"seed": secrets.randbelow(2**31)}))
        self.game, self.settings = setup.game, setup.settings
        try:
            self.population: Population = (Contest if isinstance(self.settings, ContestTraining) else Solo)(setup)
            self.match = Match(self.game, self.population.teams, self.population.worlds)
        except ValueError as error:
            raise UsageError(str(error)) from None
        self.population.warm_up()
        self.totals = Totals()
        self.history: list[dict[str, Any]] = []  # the rows of scores_log.csv
        self.ray: str | None = None  # "local" or a cluster's address, to play there instead of in local processes
        self.stopping = False  # set it, from any thread or a signal handler, to stop within moments
        self._versions = {"evoarena": evoarena.__version__, "python": platform.python_version()}
        self._versions |= {name: importlib.metadata.version(name) for name in _LIBRARIES}
        self._blas = threadpoolctl.ThreadpoolController()
        self._writer: RunWriter | None = None
        self._workers: Workers | None = None
        self._play_seconds: list[float] = []  # of the generations played before any workers start
        self._can_checkpoint, self._checkpointed = True, -1
        self._next_checkpoint = self._next_record = self._last_clock = 0.0

    def start(self, out: Path | None = None) -> Self:
        """Claim a folder, by default `logs/<timestamp>`."""
        self._writer = RunWriter.create(out, self._header(), self._record(), self.game.source)
        self._last_clock = time.perf_counter()
        with self._working():
            self._checkpoint()
        return self

    @classmethod
    def to_resume(cls, path: Path, **changes: Any) -> Self:
        """The run in this folder, ready for `resume`. A new limit replaces all the old ones."""
        folder = RunFolder(path)
        record = folder.read_record()
        require_plugins(record.plugins, folder.record_file)
        lock_folder(path).release()  # refuse now, before seconds of compiling
        changes = {name: value for name, value in changes.items() if value is not None}
        if changes.get("generations", record.generations) < record.generations:
            raise UsageError(f"{path} already has {record.generations} generations; --generations is the new total")
        if changes.keys() & set(_LIMITS):
            changes = dict.fromkeys(_LIMITS) | changes
        source = folder.read_map(record)
        try:
            return cls(resolve(record.game, record.settings | changes, source))
        except UsageError as error:
            raise UsageError(f"{folder.record_file}: {error}") from None

    def resume(self, path: Path) -> Self:
        """Go back to the folder's checkpoint. What came after it is played again, to the same bytes."""
        writer = RunWriter(path, self._header())
        folder = writer.folder
        try:
            if folder.checkpoint_file.exists() or folder.read_scores():
                self._restore(writer)
            else:  # it was killed before its first checkpoint
                writer.rewind(0, 0)
        except BaseException:
            writer.close()
            raise
        self._writer, self.history = writer, folder.read_scores()
        self._last_clock = time.perf_counter()
        if self._checkpointed < 0:
            self._checkpoint()
        writer.write_record(self._record())
        return self

    def _restore(self, writer: RunWriter) -> None:
        path = writer.folder.checkpoint_file
        state, notes = load_checkpoint(path, self.game.name, self.population.state())
        try:
            if notes["seed"] != self.settings.seed:
                raise ValueError(f"it has seed {notes['seed']}, but run.json has {self.settings.seed}")
            self.totals, scores_bytes = Totals(**notes["totals"]), int(notes["scores_bytes"])
            self.population.restore(state)
        except (ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{path}: not this run's checkpoint: {error}") from None
        if self.totals.generations > (self.settings.generations or self.totals.generations):
            raise UsageError(f"{writer.folder.path} already has {self.totals.generations} generations")
        writer.rewind(self.totals.generations, scores_bytes)
        self._checkpointed = self.totals.generations

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        self.close(save=error_type is None or error_type in (KeyboardInterrupt, GeneratorExit))

    @property
    def folder(self) -> RunFolder:
        return self._open_writer().folder

    def _open_writer(self) -> RunWriter:
        if self._writer is None:
            raise RuntimeError("this run is not open; call start or resume")
        return self._writer

    @property
    def progress(self) -> float:
        """The share done of whichever limit is nearest."""
        done = (self.totals.generations, self.totals.elapsed / 60, self.totals.agent_steps)
        limits = (getattr(self.settings, name) for name in _LIMITS)
        shares = [amount / limit for amount, limit in zip(done, limits, strict=True) if limit]
        return float(max(shares, default=0.0)) if self.totals.generations else 0.0

    @property
    def finished(self) -> bool:
        return self.progress >= 1.0

    def set_default_limit(self) -> None:
        """For a run that nobody watches, and so nobody will close."""
        if all(getattr(self.settings, name) is None for name in _LIMITS):
            self.settings = self.settings.model_copy(
                update={"generations": self.totals.generations + _DEFAULT_GENERATIONS}
            )

    def __iter__(self) -> Iterator[Generation]:
        """Play generations as fast as the machine can, until a limit is reached or `stopping` is set."""
        while not (self.finished or self.stopping):
            round_ = self._ask()
            with self._working():
                results = self._play(round_)
            if results is not None:
                yield self._tell(results)

    def begin(self) -> None:
        self.match.start(self._ask())

    def advance(self, ticks: int) -> bool:
        with self._working():
            return self.match.advance(ticks)

    def conclude(self) -> Generation:
        return self._tell(self.match.results())

    @contextlib.contextmanager
    def _working(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.totals.seconds += time.perf_counter() - started

    def _one_thread(self) -> Any:
        """Threaded linear algebra rounds differently with the number of cores."""
        return self._blas.limit(limits=1, user_api="blas") if self.population.uses_blas else contextlib.nullcontext()

    def _ask(self) -> Round:
        self._open_writer()
        with self._working(), self._one_thread():
            self._can_checkpoint = not self.population.learns_online
            return self.population.ask(self.totals.generations)

    def _play(self, round_: Round) -> Results | None:
        if self._workers is None and self._workers_would_help(round_):
            count = (
                self.settings.workers if self.ray else min(self.settings.workers or available_cores(), len(round_.jobs))
            )
            self._workers = Workers(self.population, lambda: open_cluster(count, self.ray), self.folder.path)
        if self._workers is not None and (self._workers.ready or self.settings.workers or self.ray):
            return self._workers.play(round_, lambda: self.stopping)
        started = time.perf_counter()
        self.match.start(round_)
        while not self.match.advance(_TICKS_A_SLICE):
            if self.stopping:
                return None
        self._play_seconds = [*self._play_seconds[-49:], time.perf_counter() - started]
        return self.match.results()

    def _workers_would_help(self, round_: Round) -> bool:
        portable = all(plugin.portable for plugin in self.population.plugins)
        if self.population.learns_online or len(round_.jobs) == 1 or not portable:
            return False
        if self.ray or self.settings.workers:
            return bool(self.ray or self.settings.workers > 1)
        recent = self._play_seconds
        return sum(recent) > _WORKERS_START_AFTER and min(recent[-3:]) > _WORKERS_PAY_ABOVE and available_cores() > 1

    def _tell(self, results: Results) -> Generation:
        totals, writer = self.totals, self._open_writer()
        with self._working():
            self._can_checkpoint = False
            with self._one_thread():
                generation = self.population.tell(totals.generations, results)
            writer.write_generation(generation)
            self.history += generation.families
            ticks = int(results.ticks.sum())
            totals.generations += 1
            totals.ticks += ticks
            totals.agent_steps += ticks * len(self.match.seats)
            totals.updates = sum(team.brain.updates for team in self.population.teams)
            self._can_checkpoint = True
        now = time.perf_counter()
        totals.elapsed, self._last_clock = totals.elapsed + now - self._last_clock, now
        with self._working():
            if now >= self._next_checkpoint:
                self._checkpoint()
            if now >= self._next_record:
                writer.write_record(self._record())
                self._next_record = now + _RECORD_SECONDS
        return generation

    def _header(self) -> dict[str, Any]:
        return champion_header(self.game, [plugin.name for plugin in self.population.plugins])

    def _record(self) -> Record:
        source = self.game.source
        return Record(
            game=self.game.name,
            versions=self._versions,
            plugins=[plugin.name for plugin in self.population.plugins],
            map=MapRecord(name=source.name, shipped=source.shipped) if source else None,
            settings=self.settings.model_dump(),
            **dataclasses.asdict(self.totals),
        )

    def _checkpoint(self) -> None:
        writer, started = self._open_writer(), time.perf_counter()
        writer.flush_scores()
        notes = {"game": self.game.name, "seed": self.settings.seed, "scores_bytes": writer.scores_bytes}
        save_checkpoint(
            writer.folder.checkpoint_file, self.population.state(), notes | {"totals": dataclasses.asdict(self.totals)}
        )
        took = time.perf_counter() - started
        self.totals.checkpoint_seconds += took
        self._checkpointed = self.totals.generations
        self._next_checkpoint = started + max(_CHECKPOINT_SECONDS, took / _CHECKPOINT_SHARE)

    def choose_champion(self) -> Path | None:
        """Test the shortlist again and write champion.json. None if the map cannot hold the fixed field."""
        try:
            self.game.check_room(1 + sum(self.game.field.values()))
        except ValueError:
            return None
        return overall_champion(self.folder)

    def close(self, *, save: bool = True) -> None:
        """Checkpoint, unless a learner is in mid-generation: then the last checkpoint stands."""
        try:
            if self._workers is not None:
                self._workers.close()
            if self._writer is not None and save:
                if self._can_checkpoint and self._checkpointed != self.totals.generations:
                    with self._working():
                        self._checkpoint()
                self._writer.write_record(self._record())
        finally:
            if self._writer is not None:
                self._writer.close()
            self._workers = None
            self.match.simulation.close()


def prepare(game: str, asked: dict[str, Any], out: Path | None) -> Setup:
    """Check all that can be checked quickly, before anything is compiled, shown or written."""
    setup = resolve(game, asked)
    if out is not None:
        check_unused(out)
    try:
        setup.game.check_room(sum(setup.settings.roster.values()) if isinstance(setup.settings, ContestTraining) else 1)
    except ValueError as error:
        raise UsageError(str(error)) from None
    return setup
