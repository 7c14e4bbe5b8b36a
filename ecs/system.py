"""Systems: functions over one world, whose annotations say what they need.

    @system(Stage.ACT)
    def drift(movers: Query[Pose, Velocity], pose: Table[Pose], velocity: Table[Velocity]) -> None:
        for mover in movers:
            pose[mover].x += velocity[mover].x

| Annotation | The function receives |
|---|---|
| `Query[A, B]` | Ids of the entities that have A and B. As first parameter, skips the system if empty |
| `Table[A]` | This world's A, indexed by entity |
| a `WorldState` | This world's record |
| `World` | This world's index |
| `Everywhere[A]` | A in all worlds. The function is then called once a tick, not once a world |
| anything else | The resource provided under that annotation |
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, NewType, TypeVar, TypeVarTuple, get_origin

import numba

from ecs.clock import STARTING, Stage
from ecs.components import WorldState
from ecs.jit import kernel

Kind = TypeVar("Kind")
Kinds = TypeVarTuple("Kinds")
World = NewType("World", int)
_FEW_WORLDS = 4


class Query(Generic[*Kinds]):
    if TYPE_CHECKING:

        def __iter__(self) -> Iterator[int]: ...
        def __getitem__(self, index: int) -> int: ...
        def __len__(self) -> int: ...


class Table(Generic[Kind]):
    if TYPE_CHECKING:

        def __getitem__(self, entity: int) -> Kind: ...


class Everywhere(Generic[Kind]):
    if TYPE_CHECKING:

        def __getitem__(self, index: int | tuple[int, int]) -> Kind: ...
        def __len__(self) -> int: ...


def is_world_state(need: Any) -> bool:
    return isinstance(need, type) and issubclass(need, WorldState)


@dataclasses.dataclass(frozen=True, eq=False)
class System:
    function: Callable[..., None]
    stage: Stage
    compiled: bool
    needs: dict[str, Any]  # parameter name to annotation
    given: dict[str, Any] = dataclasses.field(default_factory=dict)  # parameter name to value

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def spans_worlds(self) -> bool:
        return any(get_origin(need) is Everywhere for need in self.needs.values())

    def reading(self, **needs: Any) -> "System":
        """The same code over other queries, tables or resources."""
        return dataclasses.replace(self, needs=self.needs | needs)

    def given_values(self, **values: Any) -> "System":
        """The same code with these parameters fixed, for state that no other system shares."""
        return dataclasses.replace(self, given=self.given | values)

    def bind(self, episodes: Any, arguments: list[Any]) -> Callable[[], None]:
        """One call that runs the system in every world that takes part in its stage."""
        if not self.spans_worlds:
            arguments = [episodes, self.stage.phases, *arguments]
        runner = _runner(self.function, self.compiled, self.spans_worlds)
        if self.compiled:
            # Calling the compiled entry point skips numba's type checks, which cost more than
            # most kernels do. The arguments cannot change type until the next bind.
            runner = runner.compile(tuple(map(numba.typeof, arguments)))
        call = functools.partial(runner, *arguments)
        if self.stage is not Stage.START or len(episodes) > _FEW_WORLDS:
            return call
        phases = memoryview(episodes["phase"])  # so few are quicker to look at than a kernel is to call
        return lambda: call() if STARTING in phases else None


def system(stage: Stage, *, compiled: bool = True) -> Callable[[Callable[..., None]], System]:
    """Declare a system. With `compiled=False` it stays plain Python and sees the same state."""

    def declare(function: Callable[..., None]) -> System:
        return System(function, stage, compiled, _needs_of(function))

    return declare


def inserted(systems: Sequence[Any], new: Any, *, before: str) -> list[Any]:
    """A game's systems with one more, just before the system of that name."""
    names = [getattr(each, "name", "") for each in systems]
    if before not in names:
        raise ValueError(f"there is no system {before!r}; there are {', '.join(names)}")
    return [*systems[: names.index(before)], new, *systems[names.index(before) :]]


def _needs_of(function: Callable[..., None]) -> dict[str, Any]:
    parameters = inspect.signature(function, eval_str=True).parameters
    for name, parameter in parameters.items():
        if parameter.annotation is parameter.empty:
            raise TypeError(f"system {function.__name__}: annotate {name!r} with what it needs")
    return {name: parameter.annotation for name, parameter in parameters.items()}


@functools.cache
def _runner(function: Callable[..., None], compiled: bool, spans_worlds: bool) -> Any:
    prepare: Callable[[Any], Any] = kernel if compiled else lambda plain: plain
    if spans_worlds:
        return prepare(function)
    # The loop over worlds is written out as source, because numba cannot cache a function that
    # receives or closes over another.
    parameters, arguments = [], []
    for name, need in _needs_of(function).items():
        if need is World:
            arguments.append("_world")
        else:
            parameters.append(name)
            arguments.append(f"{name}[_world]" if get_origin(need) is Table or is_world_state(need) else name)
    name = f"{function.__name__}_in_each_world"
    source = (
        f"def {name}(_episodes, _phases, {', '.join(parameters)}):\n"
        f"    for _world in range(len(_episodes)):\n"
        f"        if _episodes[_world].phase & _phases:\n"
        f"            _step({', '.join(arguments)})\n"
    )
    namespace: dict[str, Any] = {"_step": prepare(function), "__name__": function.__module__}
    code = function.__code__
    exec(compile("\n" * (code.co_firstlineno - 1) + source, code.co_filename, "exec"), namespace)
    return prepare(namespace[name])
