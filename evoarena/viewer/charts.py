"""Small charts for the side panel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame

from brains.brain import Explanation
from ecs.components import Array
from evoarena.games.shapes import FAINT, FLOOR, TEXT, Circle, Colour, Line, Look, badge, blend
from evoarena.viewer.painter import ACCENT, PANEL, RULE, paint, short, write
from genome.morphology import Gene

_POSITIVE, _NEGATIVE = "#56b4e9", "#e69f00"
_NAME_HEIGHT = 11  # pixels
_MOST_UNITS = 24  # of a layer that are drawn


class Series(NamedTuple):
    look: Look
    values: Sequence[float]  # one a finished generation
    current: float | None = None  # so far in this one


def line_chart(surface: pygame.Surface, area: pygame.Rect, title: str, lines: Sequence[Series]) -> None:
    write(surface, title, area.topleft, 12, FAINT)
    plot = pygame.Rect(area.left + 38, area.top + 21, area.width - 44, area.height - 30)
    pygame.draw.rect(surface, FLOOR, plot.inflate(10, 8), border_radius=3)
    curves = [np.nan_to_num(np.array(line.values, float), posinf=0, neginf=0) for line in lines]
    # A long history is averaged down to the pixels that it has.
    stride = max(map(len, curves), default=0) // (plot.width // 2) + 1
    curves = [curve[len(curve) % stride :].reshape(-1, stride).mean(axis=1) for curve in curves]
    everything = np.concatenate([*curves, [line.current or 0.0 for line in lines], [0.0]])
    low, high = float(everything.min()), float(max(everything.max(), everything.min() + 1))
    write(surface, short(high), (plot.left - 9, plot.top + 2), 10, FAINT, "midright")
    write(surface, short(low), (plot.left - 9, plot.bottom - 2), 10, FAINT, "midright")
    for line, curve in zip(lines, curves, strict=True):
        values = np.append(curve, [] if line.current is None else [line.current])
        xs = plot.left + plot.width * np.arange(len(values)) / max(len(values) - 1, 4)
        points = list(
            zip(xs.tolist(), (plot.bottom - plot.height * (values - low) / (high - low)).tolist(), strict=True)
        )
        if line.current is not None and len(points) > 1:
            paint(surface, [Line(points[-2:], blend(line.look.colour, FLOOR, 0.7))])
        if len(curve) > 1:
            paint(surface, [Line(points[: len(curve)], line.look.colour, 2 if len(curve) < 60 else 1)])
        if points:
            paint(surface, [badge(line.look, *points[-1], 3)])


def gene_strips(
    surface: pygame.Surface, area: pygame.Rect, genes: Sequence[Gene], families: Sequence[tuple[Look, Array]]
) -> None:
    """A strip for each gene from its lowest value to its highest, with a dot for each agent."""
    write(surface, "genes, from lowest to highest allowed", area.topleft, 12, FAINT)
    height = (area.height - 20) / len(genes)
    for index, gene in enumerate(genes):
        strip = pygame.Rect(area.left + 112, area.top + 20 + index * height, area.width - 112, height - 4)
        write(surface, gene.name.replace("_", " "), (area.left, strip.centery), 12, TEXT, "midleft")
        pygame.draw.rect(surface, FLOOR, strip, border_radius=3)
        for lane, (look, bodies) in enumerate(families):
            shares = (bodies[:: len(bodies) // 100 + 1, index] - gene.low) / max(gene.high - gene.low, 1e-9)
            y = strip.top + strip.height * (lane + 0.75) / (len(families) + 0.5)
            paint(
                surface,
                (Circle(strip.left + 5 + (strip.width - 10) * share, y, 2, look.colour) for share in shares.tolist()),
            )


def meter(surface: pygame.Surface, area: pygame.Rect, value: float, low: float, high: float, colour: Colour) -> None:
    """A bar from zero, or from the nearer end of a range that does not hold zero."""
    pygame.draw.rect(surface, RULE, area)
    start, end = sorted(
        area.width * min(max((each - low) / max(high - low, 1e-9), 0), 1) for each in (0, np.nan_to_num(value))
    )
    pygame.draw.rect(surface, colour, (area.left + round(start), area.top, round(end) - round(start), area.height))


def network(surface: pygame.Surface, area: pygame.Rect, explanation: Explanation, sensors: Sequence[str]) -> None:
    """Units by layer, lit by their activations; links by the signal that they carry now."""
    layers = [np.nan_to_num(layer[:_MOST_UNITS]) for layer in explanation.activations]
    named = area.height >= _NAME_HEIGHT * len(sensors)
    xs = np.linspace(area.left + (136 if named else 8), area.right - 70, len(layers)).tolist()
    ys = [(area.top + area.height * (np.arange(len(layer)) + 0.5) / len(layer)).tolist() for layer in layers]
    for index, weights in enumerate(explanation.weights):
        signal = np.nan_to_num(weights[:_MOST_UNITS, :_MOST_UNITS] * layers[index][:, None].astype(float))
        strength = abs(signal) / (abs(signal).max() + 1e-12)
        for source, target in np.argwhere(strength > 0.2).tolist():
            colour = blend(
                PANEL, _POSITIVE if signal[source, target] > 0 else _NEGATIVE, round(0.8 * strength[source, target], 1)
            )
            paint(surface, [Line([(xs[index], ys[index][source]), (xs[index + 1], ys[index + 1][target])], colour)])
    for x, heights, layer in zip(xs, ys, layers, strict=True):
        radius = min(area.height / len(layer) / 2 - 0.5, 6)
        for y, value in zip(heights, layer.tolist(), strict=True):
            colour = blend(RULE, _POSITIVE if value > 0 else _NEGATIVE, round(min(abs(value), 1), 1))
            paint(surface, [Circle(x, y, radius, colour)])
    for y, name in zip(ys[0], sensors if named else (), strict=False):
        write(surface, name.replace("_", " "), (xs[0] - 10, y), 10, FAINT, "midright")
    for y, (name, value) in zip(ys[-1], explanation.values.items(), strict=False):
        colour = ACCENT if value == max(explanation.values.values()) else FAINT
        write(surface, name, (xs[-1] + 10, y), 11, colour, "midleft")
