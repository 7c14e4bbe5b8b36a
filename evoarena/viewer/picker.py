"""The map picker."""

from typing import Any

import pygame

from evoarena.games.game import Game
from evoarena.games.shapes import BACKGROUND, FAINT, TEXT
from evoarena.viewer.painter import ACCENT, PANEL, RULE, Camera, paint, write
from evoarena.viewer.window import Window

_GAP = 28


def pick_map(window: Window, games: dict[str, Game[Any]]) -> str | None:
    """The chosen map's name, or None if the user leaves."""
    names, chosen = list(games), 0
    backdrops = [game.backdrop(0) for game in games.values()]
    while True:
        cards = _cards(window.surface.get_rect(), len(names))
        for event in window.events():
            if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
                pointed = pygame.Rect(event.pos, (1, 1)).collidelist(cards)
                chosen = pointed if pointed >= 0 else chosen
                if pointed >= 0 and event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                    return names[chosen]
            elif event.type == pygame.KEYDOWN:
                if 0 <= event.key - pygame.K_1 < len(names):
                    return names[event.key - pygame.K_1]
                if event.key in (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_SPACE):
                    return names[chosen]
                if event.key in (pygame.K_ESCAPE, pygame.K_q):
                    return None
                chosen = (chosen + (event.key == pygame.K_RIGHT) - (event.key == pygame.K_LEFT)) % len(names)
        if window.closed:
            return None
        surface = window.surface
        surface.fill(BACKGROUND)
        middle = surface.get_rect().centerx
        write(surface, "evoarena", (middle, cards[0].top - 96), 44, TEXT, "midbottom", "bold")
        write(
            surface,
            "Brains learn and bodies evolve. Choose where they fight.",
            (middle, cards[0].top - 52),
            17,
            FAINT,
            "midbottom",
        )
        for index, (card, game) in enumerate(zip(cards, games.values(), strict=True)):
            pygame.draw.rect(surface, PANEL, card, border_radius=10)
            pygame.draw.rect(surface, ACCENT if index == chosen else RULE, card, 2, border_radius=10)
            paint(
                surface,
                backdrops[index],
                Camera.fitting(
                    game.bounds, pygame.Rect(card.left + 14, card.top + 14, card.width - 28, card.height - 72)
                ),
            )
            title = f"{index + 1}   {game.map_titles.get(names[index], names[index])}"
            write(surface, title, (card.centerx, card.bottom - 30), 18, TEXT, "center")
        keys = f"click, 1 to {len(names)}, or arrows and Enter: choose      Esc: quit"
        write(surface, keys, (middle, cards[0].bottom + 44), 14, FAINT, "midtop")
        window.show()


def _cards(screen: pygame.Rect, count: int) -> list[pygame.Rect]:
    width = min((screen.width - _GAP) // count - _GAP, 460)
    height = (width - 28) * 2 // 3 + 72
    left = screen.centerx - (count * (width + _GAP) - _GAP) // 2
    return [
        pygame.Rect(left + index * (width + _GAP), screen.centery - height // 2 + 40, width, height)
        for index in range(count)
    ]
