"""The kinds of state a simulation holds. All of it lives in NumPy arrays."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, dataclass_transform, get_origin

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ecs.storage import Storage

Array: TypeAlias = NDArray[Any]


def _is_class_variable(annotation: Any) -> bool:
    origin: Any = get_origin(annotation)
    return origin is ClassVar


class _Row(np.void):  # type: ignore[misc]
    """A record in plain Python. As in a kernel, a field such as `size` hides NumPy's own attribute."""

    def __getattribute__(self, name: str) -> Any:
        own = super().__getattribute__
        return self[name] if name in own("dtype").fields else own(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def record_dtype(layout: Any) -> np.dtype[Any]:
    return np.dtype((_Row, np.dtype(layout, align=True)))


@dataclass_transform(kw_only_default=True)
class Record:
    """Annotated fields that become a structured dtype, so that kernels can write `pose.x`."""

    dtype: ClassVar[np.dtype[Any]] = np.dtype([])
    defaults: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        inherited = [(name, cls.dtype[name]) for name in cls.defaults]
        annotations = inspect.get_annotations(cls, eval_str=True).items()
        own = [(name, kind) for name, kind in annotations if not _is_class_variable(kind)]
        cls.defaults = cls.defaults | {name: getattr(cls, name, 0) for name, _ in own}
        cls.dtype = record_dtype(inherited + own)

    @classmethod
    def zeros(cls, *shape: int) -> Any:
        return np.zeros(shape, cls.dtype)


class WorldState(Record):
    """One record in each world: its clock, its random stream, a game's own counters."""


class Component(Record):
    """What an entity has. Once attached, each field is a column with one value a world."""

    _home: ClassVar[Any] = None  # the storage and the row, once attached

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in cls.defaults:
            setattr(cls, name, _Field(name))

    def __init__(self, **values: Any) -> None:
        if unknown := values.keys() - self.defaults.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)!r}")
        vars(self)["_initial"] = self.defaults | values


class _Field:
    """Reads and writes a component's row of the real table."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, component: Component | None, _: type) -> Any:
        if component is None:
            return self
        if component._home is None:
            return vars(component)["_initial"][self.name]
        storage, entity = component._home
        return storage.table(type(component))[self.name][:, entity]

    def __set__(self, component: Component, value: Any) -> None:
        if component._home is None:
            vars(component)["_initial"][self.name] = value
        else:
            self.__get__(component, type(component))[:] = value


class Buffer:
    """A component that is one array an entity, such as a board. A kernel indexes it directly."""

    element: ClassVar[type[np.generic]] = np.float64
    _home: tuple[Storage, int] | None = None

    def __init__(self, *shape: int, labels: tuple[str, ...] = ()) -> None:
        self.shape = shape or (len(labels),)
        self.labels = labels

    @property
    def values(self) -> Array:
        """[world, *shape]"""
        if self._home is None:
            raise LookupError(f"this {type(self).__name__} belongs to no entity yet")
        storage, entity = self._home
        return storage.table(type(self))[:, entity]

    if TYPE_CHECKING:  # inside a kernel a buffer is a plain array

        def __getitem__(self, index: Any) -> Any: ...
        def __setitem__(self, index: Any, value: Any) -> None: ...
        def __len__(self) -> int: ...


class View(Record):
    """Names for some of a labelled buffer's elements: `senses.ammo` for `observation[0]`."""

    of: ClassVar[type[Buffer]]
