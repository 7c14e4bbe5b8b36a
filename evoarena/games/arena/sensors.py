"""What a tank perceives. Every family gets the same, and nothing beyond its awareness radius."""

import math
from typing import NamedTuple

import numpy as np

from ecs.agents import Senses, flag, sensor
from ecs.clock import Stage
from ecs.jit import kernel
from ecs.system import Query, Table, World, system
from evoarena.games.arena.state import Tank
from systems.collision import contact_time
from systems.grid import Grid, PickupGrid, ProjectileGrid, TargetGrid, gather
from systems.perception import find_nearest, sighting, wall_nearness
from systems.space import Collider, Pose, Space, Velocity, relative
from systems.walls import Walls, is_clear, ray_length
from systems.weapons import Projectile, Weapon, can_fire

_DIAGONAL = math.sqrt(0.5)
_FULL_AMMO = 10.0  # rounds that read as 1
_LONGEST_STEP = 0.5  # tiles
_DANGER_MARGIN = 0.15  # tiles by which a bullet may miss and still count as incoming


class TankSenses(Senses):
    """`near` is 1 at the tank and 0 at the edge of awareness; `ahead` and `right` give the bearing."""

    ammo: float = sensor(thresholds=())
    can_fire: float = flag(weight=0)
    enemy_in_line_of_fire: float = flag(weight=0)
    clear_shot: float = flag(weight=4)  # both of those at once, which a tree would need two tests for
    enemy_near: float = sensor(thresholds=())
    enemy_ahead: float = sensor(-1, 1, (0.9,))
    enemy_right: float = sensor(-1, 1, ())
    enemy_facing_me: float = sensor(-1, 1, ())
    enemy_moving_right: float = sensor(-1, 1, ())  # in fifths of a tile a tick
    bullet_incoming: float = flag()
    bullet_near: float = sensor(thresholds=())
    bullet_ahead: float = sensor(-1, 1, ())
    bullet_right: float = sensor(-1, 1, ())
    pack_near: float = sensor(thresholds=())
    pack_ahead: float = sensor(-1, 1, (0.8, 0.95))
    pack_right: float = sensor(-1, 1, (0.2,))
    wall_ahead: float = sensor(thresholds=(0.6,))
    wall_left: float = sensor(thresholds=())
    wall_right: float = sensor(thresholds=())
    # Its own genes, each as a share of its range.
    own_speed: float = sensor(thresholds=())
    own_size: float = sensor(thresholds=())
    own_awareness: float = sensor(thresholds=())
    own_cooldown: float = sensor(thresholds=())
    own_bullet_speed: float = sensor(thresholds=())


GENE_SENSORS_AT = list(TankSenses.defaults).index("own_speed")


class Sight(NamedTuple):
    feeler_length: float
    bullet_range: float


@kernel
def _scan_enemies(me: int, at: Pose, enemies: Grid, count: int, collider: Table[Collider]) -> tuple[int, float]:
    """Which gathered enemy is nearest, or -1; and how far off is the first hull on the barrel's line, or inf."""
    nearest, least, in_front = -1, math.inf, math.inf
    for index in range(count):
        enemy = enemies.found[np.uint32(index)]
        ahead, right = relative(at, enemy.x, enemy.y)
        is_other = enemy.entity != me
        squared = ahead * ahead + right * right
        nearest, least = (index, squared) if is_other & (squared < least) else (nearest, least)
        in_line = is_other & (ahead > 0.0) & (abs(right) < collider[enemy.entity].radius)
        in_front = ahead if in_line & (ahead < in_front) else in_front
    return nearest, in_front


@kernel
def _sense_enemy(
    senses: TankSenses,
    at: Pose,
    enemies: Grid,
    nearest: int,
    reach: float,
    pose: Table[Pose],
    velocity: Table[Velocity],
) -> None:
    near, ahead, right = sighting(at, enemies, nearest, reach)
    senses.enemy_near, senses.enemy_ahead, senses.enemy_right = near, ahead, right
    senses.enemy_facing_me = senses.enemy_moving_right = 0.0
    if nearest >= 0:
        enemy = enemies.found[nearest].entity
        its_ahead, its_right = relative(at, pose[enemy].facing_x, pose[enemy].facing_y)
        senses.enemy_facing_me = -(its_ahead * ahead + its_right * right)
        senses.enemy_moving_right = min(max(5.0 * relative(at, velocity[enemy].x, velocity[enemy].y)[1], -1.0), 1.0)


@kernel
def _sense_bullets(
    senses: TankSenses,
    me: int,
    at: Pose,
    radius: float,
    bullets: Grid,
    count: int,
    reach: float,
    projectile: Table[Projectile],
    velocity: Table[Velocity],
) -> None:
    """Reports the nearest of the bullets on course to hit or, with none, the nearest of the rest."""
    chosen, least = -1, math.inf
    for index in range(count):
        bullet = bullets.found[np.uint32(index)]
        shot, motion = projectile[bullet.entity], velocity[bullet.entity]
        misses = contact_time(-bullet.x, -bullet.y, motion.x, motion.y, radius + _DANGER_MARGIN) > shot.ticks_left
        order = bullet.x**2 + bullet.y**2 + misses * 2.0 * reach**2
        if order < least and shot.owner != me:
            chosen, least = index, order
    senses.bullet_incoming = least <= reach**2
    senses.bullet_near, senses.bullet_ahead, senses.bullet_right = sighting(at, bullets, chosen, reach)


@kernel
def _sense_walls(senses: TankSenses, at: Pose, walls: Walls, reach: float) -> None:
    if is_clear(walls, at.x, at.y, reach):
        senses.wall_ahead = senses.wall_left = senses.wall_right = 0.0
    else:
        senses.wall_ahead = wall_nearness(at, walls, 1.0, 0.0, reach)
        senses.wall_left = wall_nearness(at, walls, _DIAGONAL, -_DIAGONAL, reach)
        senses.wall_right = wall_nearness(at, walls, _DIAGONAL, _DIAGONAL, reach)


@system(Stage.SENSE)
def perceive(
    tanks: Query[Tank, Pose, TankSenses],
    senses: Table[TankSenses],
    tank: Table[Tank],
    pose: Table[Pose],
    velocity: Table[Velocity],
    collider: Table[Collider],
    weapon: Table[Weapon],
    projectile: Table[Projectile],
    enemies: TargetGrid,
    bullets: ProjectileGrid,
    packs: PickupGrid,
    sight: Sight,
    walls: Walls,
    space: Space,
    world: World,
) -> None:
    for me in tanks:
        at, reach, mine = pose[me], tank[me].awareness, senses[me]
        mine.ammo, mine.can_fire = min(weapon[me].ammo * (1.0 / _FULL_AMMO), 1.0), can_fire(weapon[me])

        count = gather(enemies, space, world, at.x, at.y, reach)
        nearest, distance = _scan_enemies(me, at, enemies, count, collider)
        _sense_enemy(mine, at, enemies, nearest, reach, pose, velocity)
        mine.enemy_in_line_of_fire = (
            distance <= sight.bullet_range
            and ray_length(walls, at.x, at.y, at.facing_x, at.facing_y, distance) == distance
        )
        mine.clear_shot = mine.enemy_in_line_of_fire * mine.can_fire

        count = gather(bullets, space, world, at.x, at.y, reach)
        _sense_bullets(mine, me, at, collider[me].radius, bullets, count, reach, projectile, velocity)

        last_distance = (1.0 - mine.pack_near) * reach
        nearest = find_nearest(packs, space, world, at, reach, last_distance + _LONGEST_STEP)
        mine.pack_near, mine.pack_ahead, mine.pack_right = sighting(at, packs, nearest, reach)

        _sense_walls(mine, at, walls, min(sight.feeler_length, reach))
