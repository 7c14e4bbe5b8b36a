"""The arrays behind a simulation's components."""

from typing import Any

import numpy as np

from ecs.components import Array, Buffer, Component, View, WorldState, record_dtype


class Storage:
    """One table a component type, indexed [world, entity]. An entity's row is its esper id."""

    def __init__(self, worlds: int) -> None:
        self.worlds = worlds
        self._rows = 1
        self._tables: dict[type, Array] = {}
        self._labels: dict[type, tuple[str, ...]] = {}

    def table(self, kind: type) -> Array:
        if issubclass(kind, View):
            return self._view(kind)
        if kind not in self._tables:
            if issubclass(kind, WorldState):
                self._tables[kind] = np.full(self.worlds, _row(kind, kind.defaults))
            elif issubclass(kind, Component):
                self._tables[kind] = kind.zeros(self.worlds, self._rows)
            else:
                raise LookupError(f"no entity has a {kind.__name__}")
        return self._tables[kind]

    def attach(self, newcomers: list[tuple[int, Component | Buffer]]) -> None:
        """Give each component its row, and write its initial values into every world."""
        # Record tables cover every entity, so a kernel that follows a stored id stays in bounds.
        self._rows = max([self._rows, *(entity + 1 for entity, _ in newcomers)])
        for kind in self._tables:
            if issubclass(kind, Component):
                self._grow(kind, self._rows)
        for entity, component in sorted(newcomers, key=lambda pair: -pair[0]):
            kind = type(component)
            if isinstance(component, Buffer):
                self._attach_buffer(entity, component)
            elif component.defaults:
                self.table(kind)[:, entity] = _row(type(component), vars(component)["_initial"])
            vars(component)["_home"] = (self, entity)

    def _attach_buffer(self, entity: int, buffer: Buffer) -> None:
        kind = type(buffer)
        if kind not in self._tables:
            self._tables[kind] = np.zeros((self.worlds, 0, *buffer.shape), buffer.element)
            self._labels[kind] = buffer.labels
        if (shape := self._tables[kind].shape[2:]) != buffer.shape:
            raise ValueError(f"every {kind.__name__} must have shape {shape}, not {buffer.shape}")
        self._grow(kind, entity + 1)

    def _grow(self, kind: type, rows: int) -> None:
        table = self._tables[kind]
        if table.shape[1] < rows:
            self._tables[kind] = np.zeros((self.worlds, rows, *table.shape[2:]), table.dtype)
            self._tables[kind][:, : table.shape[1]] = table

    def _view(self, kind: type[View]) -> Array:
        table, labels = self.table(kind.of), self._labels[kind.of]
        if missing := [name for name in kind.defaults if name not in labels]:
            raise LookupError(f"{kind.__name__} names {missing[0]!r}, which {kind.of.__name__} lacks")
        layout: Any = {
            "names": list(kind.defaults),
            "formats": [table.dtype] * len(kind.defaults),
            "offsets": [labels.index(name) * table.itemsize for name in kind.defaults],
            "itemsize": len(labels) * table.itemsize,
        }
        return table.view(record_dtype(layout))[..., 0]


def _row(kind: type[Component | WorldState], values: dict[str, Any]) -> Array:
    return np.array(tuple(values.values()), kind.dtype)
