"""The stated speed baseline: the 40-tank arena written the customary way.

One Python object per component, a tile-indexed wall grid, one cached perception pass, one torch
network and optimiser per DQN tank, DEAP-compiled trees. It times ticks and breeds nothing.
Needs: esper, deap, torch. Prints one JSON line. `--no-dqn` makes the DQN tanks GP tanks.
"""

import argparse
import json
import math
import operator
import random
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import esper
import torch
from deap import gp
from torch import nn

TILE, COLS, ROWS = 32, 48, 32
INPUTS, HIDDEN, ACTIONS = 24, 64, 5
BATCH, TRAIN_EVERY, SYNC_EVERY = 32, 4, 1000
WALLS = {
    (x, y)
    for x in range(COLS)
    for y in range(ROWS)
    if x in (0, COLS - 1) or y in (0, ROWS - 1) or (x % 8 == 4 and y % 8 in (3, 4, 5))
}
FLOOR = sorted({(x, y) for x in range(COLS) for y in range(ROWS)} - WALLS)
Policy = Callable[[list[float], float], int]


@dataclass(slots=True)
class Pose:
    x: float
    y: float
    heading: float = 0.0


@dataclass(slots=True)
class Tank:
    policy: Policy
    speed: float = 3.0
    radius: float = 10.0
    awareness: float = 200.0
    ammo: int = 10
    cooldown: int = 0
    action: int = 0
    reward: float = 0.0
    view: list[float] = field(default_factory=list)


@dataclass(slots=True)
class Bullet:
    owner: Tank


class Pack:
    pass


def free_spot() -> tuple[float, float]:
    x, y = random.choice(FLOOR)
    return (x + 0.5) * TILE, (y + 0.5) * TILE


def blocked(x: float, y: float, r: float = 0.0) -> bool:
    return any(
        (i, j) in WALLS
        for i in range(int((x - r) // TILE), int((x + r) // TILE) + 1)
        for j in range(int((y - r) // TILE), int((y + r) // TILE) + 1)
    )


class Perception(esper.Processor):
    def process(self) -> None:
        groups = [[p for _, (p, _) in esper.get_components(Pose, kind)] for kind in (Tank, Bullet, Pack)]
        for _, (me, tank) in esper.get_components(Pose, Tank):
            view = [tank.ammo / 10, tank.cooldown / 20, tank.speed / 5, tank.radius / 16]
            for group in groups:
                nearest, reach = None, tank.awareness
                for other in group:
                    distance = math.hypot(other.x - me.x, other.y - me.y)
                    if distance < reach and other is not me:
                        nearest, reach = other, distance
                if nearest is None:
                    view += [0.0] * 5
                    continue
                bearing = math.atan2(nearest.y - me.y, nearest.x - me.x) - me.heading
                facing = nearest.heading - me.heading
                view += [1 - reach / tank.awareness, math.cos(bearing), math.sin(bearing)]
                view += [math.cos(facing), math.sin(facing)]
            for turn in (0.0, 0.8, -0.8, 1.6, -1.6):
                dx, dy, reach = math.cos(me.heading + turn), math.sin(me.heading + turn), 0.0
                while (
                    reach < tank.awareness
                    and (
                        (me.x + dx * reach) // TILE,
                        (me.y + dy * reach) // TILE,
                    )
                    not in WALLS
                ):
                    reach += TILE
                view.append(reach / tank.awareness)
            tank.view = view


class Decision(esper.Processor):
    def process(self) -> None:
        for _, tank in esper.get_component(Tank):
            tank.action, tank.reward = tank.policy(tank.view, tank.reward), 0.0


class Motion(esper.Processor):
    def process(self) -> None:
        for _, (pose, tank) in esper.get_components(Pose, Tank):
            tank.cooldown = max(0, tank.cooldown - 1)
            if tank.action < 2:
                step = tank.speed if tank.action == 0 else -tank.speed
                x, y = pose.x + step * math.cos(pose.heading), pose.y + step * math.sin(pose.heading)
                if not blocked(x, y, tank.radius):
                    pose.x, pose.y = x, y
            elif tank.action < 4:
                pose.heading += 0.1 if tank.action == 2 else -0.1
            elif tank.ammo and not tank.cooldown:
                tank.ammo, tank.cooldown = tank.ammo - 1, 20
                esper.create_entity(Pose(pose.x, pose.y, pose.heading), Bullet(tank))


class Collision(esper.Processor):
    def process(self) -> None:
        tanks = [pair for _, pair in esper.get_components(Pose, Tank)]
        for entity, (pose, bullet) in esper.get_components(Pose, Bullet):
            pose.x += 8 * math.cos(pose.heading)
            pose.y += 8 * math.sin(pose.heading)
            if (pose.x // TILE, pose.y // TILE) in WALLS:
                esper.delete_entity(entity)
                continue
            for at, tank in tanks:
                if math.hypot(at.x - pose.x, at.y - pose.y) < tank.radius and tank is not bullet.owner:
                    bullet.owner.reward += 1
                    tank.reward, tank.ammo = tank.reward - 1, 10
                    at.x, at.y = free_spot()
                    esper.delete_entity(entity)
                    break
        for _, (pose, _) in esper.get_components(Pose, Pack):
            for at, tank in tanks:
                if math.hypot(at.x - pose.x, at.y - pose.y) < tank.radius + 8:
                    tank.reward, tank.ammo = tank.reward + 0.5, tank.ammo + 5
                    pose.x, pose.y = free_spot()


def network() -> nn.Module:
    layers = [nn.Linear(INPUTS, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(HIDDEN, ACTIONS))


class Dqn:
    def __init__(self) -> None:
        self.online, self.target = network(), network()
        self.optimiser = torch.optim.Adam(self.online.parameters(), 1e-3)
        self.replay: deque[tuple[list[float], int, float, list[float]]] = deque(maxlen=10_000)
        self.last: tuple[list[float], int] | None = None
        self.ticks = 0

    def __call__(self, view: list[float], reward: float) -> int:
        if self.last:
            self.replay.append((*self.last, reward, view))
        self.ticks += 1
        if self.ticks % TRAIN_EVERY == 0 and len(self.replay) >= BATCH:
            self.learn()
        if self.ticks % SYNC_EVERY == 0:
            self.target.load_state_dict(self.online.state_dict())
        if random.random() < 0.1:
            action = random.randrange(ACTIONS)
        else:
            with torch.no_grad():
                action = int(self.online(torch.tensor(view)).argmax())
        self.last = view, action
        return action

    def learn(self) -> None:
        before, action, reward, after = map(torch.tensor, zip(*random.sample(self.replay, BATCH)))
        with torch.no_grad():
            goal = reward + 0.97 * self.target(after).amax(1)
        loss = nn.functional.smooth_l1_loss(self.online(before).gather(1, action[:, None])[:, 0], goal)
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()


def tree_policy() -> Policy:
    primitives = gp.PrimitiveSet("tank", INPUTS)
    for function in (operator.add, operator.sub, operator.mul, max, min):
        primitives.addPrimitive(function, 2)
    tree = gp.compile(gp.PrimitiveTree(gp.genFull(primitives, 4, 4)), primitives)
    return lambda view, _: int(abs(tree(*view)) * 7) % ACTIONS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5.0)
    parser.add_argument("--no-dqn", action="store_true")
    options = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    policies: list[Policy] = [tree_policy() if options.no_dqn else Dqn() for _ in range(15)]
    policies += [tree_policy() for _ in range(15)]
    policies += [lambda _view, _reward: random.randrange(ACTIONS)] * 10
    for policy in policies:
        esper.create_entity(Pose(*free_spot(), random.uniform(0, math.tau)), Tank(policy))
    for _ in range(20):
        esper.create_entity(Pose(*free_spot()), Pack())
    for system in (Perception(), Decision(), Motion(), Collision()):
        esper.add_processor(system)
    for _ in range(100):
        esper.process()
    ticks, start = 0, time.perf_counter()
    while (spent := time.perf_counter() - start) < options.seconds:
        esper.process()
        ticks += 1
    work = "40 tanks, " + ("no DQN" if options.no_dqn else "15 learning DQN")
    print(json.dumps({"peer": "plain esper + torch", "work": work, "unit": "ticks/s", "value": round(ticks / spent)}))


if __name__ == "__main__":
    main()
