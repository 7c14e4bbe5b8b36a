import pytest

import evoarena
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("game", "metric", "floor", "rules"),
    [
        ("arena", "kills", 6, {"map": "2"}),
        ("asteroids", "survival_seconds", 80, {}),
        ("racing", "laps", 1.8, {}),
        ("snake", "length", 90, {}),
        ("tetris", "lines", 3000, {"evaluation_step_cap": 20_000}),
    ],
)
def test_the_shipped_champion_still_plays_like_an_expert(game, metric, floor, rules):
    champion = evoarena.champion(ROOT / f"champions/{game}.json", rules)
    assert evoarena.evaluate(champion, episodes=24).metrics[metric].mean > floor
