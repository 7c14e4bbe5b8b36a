"""The reports' figures. A family has the window's colour and shape, so colour is never the only cue."""

import contextlib
import itertools
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from brains.brain import Explanation
from evoarena.games.shapes import look_of
from evoarena.lab.statistics import Interval

_WIDTH = 11.0  # inches
_MARKERS = {0: "o", 3: "^", 4: "s", 5: "p", 6: "h"}
_OTHER_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_OTHER_MARKERS = "oD^sv<>P"
_FAMILIES = ("dqn", "gp", "random", "mlp", "linear", "scripted")
_STYLE: Any = {
    "text.parse_math": False,
    "svg.hashsalt": "evoarena",
    "font.size": 9.5,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
}


@contextlib.contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables show such names in full
        yield


def _pen(name: str, index: int) -> dict[str, Any]:
    if name in _FAMILIES:
        return {"color": look_of(name).colour, "marker": _MARKERS[look_of(name).corners]}
    return {"color": _OTHER_COLOURS[index % len(_OTHER_COLOURS)], "marker": _OTHER_MARKERS[index % len(_OTHER_MARKERS)]}


def _panels(count: int, height: float = 3.0, across: int = 3) -> tuple[Figure, list[Any]]:
    across = min(count, across)
    down = math.ceil(count / across)
    figure = Figure((_WIDTH if across > 1 else 0.65 * _WIDTH, height * down + 0.3), layout="constrained")
    return figure, [figure.add_subplot(down, across, index + 1) for index in range(count)]


def _legend(figure: Figure, handles: dict[str, Any]) -> None:
    labels = [f" {textwrap.shorten(name, 60)}" for name in handles]  # matplotlib hides a label that starts with "_"
    figure.legend(
        handles.values(),
        labels,
        loc="outside upper center",
        markerscale=1.5,
        ncols=6 if sum(map(len, labels)) < 110 else 2,
    )


def curves(frame: pd.DataFrame, x: str = "generation") -> Figure:
    """A panel for each `measure` and a line for each `series` of `value`, with a band from `low` to `high`."""
    measures, names, handles = frame["measure"].unique(), list(frame["series"].unique()), {}
    figure, axes = _panels(len(measures))
    for axis, measure in zip(axes, measures, strict=True):
        for name, line in frame[frame["measure"] == measure].groupby("series", sort=False):
            pen = _pen(name, names.index(name))
            (handles[name],) = axis.plot(
                line[x], line["value"], markevery=max(len(line) // 8, 1), markersize=5, linewidth=1.4, **pen
            )
            if "low" in line:
                axis.fill_between(
                    line[x],
                    line["low"].astype(float),
                    line["high"].astype(float),
                    color=pen["color"],
                    alpha=0.2,
                    linewidth=0,
                )
        axis.set(xlabel=x, ylabel=textwrap.fill(measure.replace("_", " "), 36))
        axis.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    _legend(figure, handles)
    return figure


def niches(agents: pd.DataFrame, genes: Sequence[str]) -> Figure:
    pairs, handles = list(itertools.combinations(genes, 2)), {}
    figure, axes = _panels(len(pairs), 2.3 if len(pairs) > 3 else 3.0, 5)
    for axis, (x, y) in zip(axes, pairs, strict=True):
        for index, (family, own) in enumerate(agents.groupby("family", sort=False)):
            shown = own.iloc[:: len(own) // 150 + 1]
            (handles[family],) = axis.plot(
                shown[x], shown[y], linestyle="", markersize=3.5, alpha=0.6, markeredgewidth=0, **_pen(family, index)
            )
        axis.set(xlabel=x.replace("_", " "), ylabel=y.replace("_", " "))
    _legend(figure, handles)
    return figure


def matrices(tables: dict[str, pd.DataFrame], limit: float | None = None) -> Figure:
    """Each table as coloured cells that also state their number. The index and columns name the axes."""
    figure, axes = _panels(len(tables), 3.2)
    for axis, (title, table) in zip(axes, tables.items(), strict=True):
        values = table.to_numpy(float)
        reach = limit or 1.6 * np.nanmax(np.r_[abs(values).ravel(), 1e-9])
        axis.imshow(values, cmap="PuOr_r", vmin=-reach, vmax=reach, aspect="auto")
        for (row, column), value in np.ndenumerate(values):
            axis.text(
                column,
                row,
                "-" if math.isnan(value) else f"{value:.2f}",
                ha="center",
                va="center",
                color="white" if abs(value) > 0.65 * reach else "black",
            )
        axis.set_xticks(range(table.shape[1]), [name.replace("_", "\n") for name in table.columns])
        axis.set_yticks(range(table.shape[0]), [name.replace("_", " ") for name in table.index])
        axis.set(title=title, xlabel=table.columns.name, ylabel=table.index.name)
    return figure


def lineage(ancestors: dict[str, pd.DataFrame], score: str) -> Figure:
    """Each ancestor at its generation and score, joined to its parents."""
    figure, axes = _panels(len(ancestors), across=2)
    for index, (axis, (family, line)) in enumerate(zip(axes, ancestors.items(), strict=True)):
        pen, place = _pen(family, index), line.set_index("agent_id")[["generation", score]]
        for parent, style in (
            ("parent_b", {"alpha": 0.25, "linewidth": 0.7}),
            ("parent_a", {"alpha": 0.8, "linewidth": 1.0}),
        ):
            known = line[line[parent].isin(place.index)]
            ends = np.stack(
                [
                    known[["generation", score]].to_numpy(float),
                    place.loc[known[parent]].to_numpy(float),
                    np.full((len(known), 2), np.nan),
                ],
                axis=1,
            )
            axis.plot(*ends.reshape(-1, 2).T, color=pen["color"], **style)
        axis.plot(line["generation"], line[score], linestyle="", markersize=4, **pen)
        axis.set(title=family, xlabel="generation", ylabel=f"{score} of an ancestor")
        axis.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    return figure


def network(explanation: Explanation, inputs: Sequence[str]) -> Figure:
    """Each layer's weights, from the sensors on the left to the outputs on the right."""
    layers, named = explanation.weights, len(inputs) <= 40
    figure, axes = _panels(len(layers), max(3.0, 0.17 * len(inputs) * named + 1.2), across=len(layers))
    for index, (axis, weights) in enumerate(zip(axes, layers, strict=True)):
        if weights.shape[1] == 1 and len(layers) == 1:
            axis.barh([name.replace("_", " ") for name in inputs], weights[:, 0], color=_OTHER_COLOURS[0])
            axis.invert_yaxis()
            axis.set(xlabel="weight", ylabel="sensor")
            break
        reach = max(float(abs(weights).max()), 1e-9)
        image = axis.imshow(weights, cmap="PuOr_r", vmin=-reach, vmax=reach, aspect="auto", interpolation="none")
        figure.colorbar(image, ax=axis, label="weight", shrink=0.7)
        axis.set(ylabel=f"unit of layer {index}" if index else "sensor", xlabel=f"unit of layer {index + 1}")
        for side in (axis.xaxis, axis.yaxis):
            side.set_major_locator(MaxNLocator(6, integer=True))
        if index == 0 and named:
            axis.set_yticks(range(len(inputs)), [name.replace("_", " ") for name in inputs], fontsize=8)
        if index == len(layers) - 1:
            axis.set_xticks(range(weights.shape[1]), list(explanation.values), rotation=45, ha="right")
            axis.set_xlabel("output")
    return figure


def forest(rows: Sequence[tuple[str, Sequence[tuple[str, Any, Interval]]]]) -> Figure:
    """For each measure its sides: a label, every run's value, and their interquartile mean."""
    figure, axes = _panels(len(rows), 1.55, across=2)
    for axis, (title, sides) in zip(axes, rows, strict=True):
        for index, (label, values, middle) in enumerate(sides):
            pen = _pen(label, index)
            axis.plot(
                values,
                index + np.linspace(0.16, 0.34, len(values)),
                linestyle="",
                markersize=3,
                alpha=0.55,
                markeredgewidth=0,
                **pen,
            )
            axis.plot([middle.low, middle.high], [index - 0.1] * 2, color=pen["color"], linewidth=2.5)
            axis.plot(middle.value, index - 0.1, markersize=7, markeredgecolor="black", **pen)
        axis.set_yticks(range(len(sides)), [textwrap.fill(label, 22, max_lines=3) for label, _, _ in sides])
        axis.set(ylim=(len(sides) - 0.45, -0.55), xlabel=textwrap.fill(title, 62, max_lines=2))
    return figure
