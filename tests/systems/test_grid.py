import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ecs.simulation import Simulation
from systems.grid import TargetGrid, empty_grid, gather, gather_all, index_by
from systems.space import Pose, Presence, Space
from systems.weapons import Target


@given(
    seed=st.integers(0, 2**32),
    count=st.sampled_from([1, 7, 63, 64, 65, 200]),
    size=st.tuples(st.integers(2, 60), st.integers(2, 60)),
    tile=st.sampled_from([1.0, 2.5, 7.0]),
    wraps=st.tuples(st.booleans(), st.booleans()),
)
def test_queries_equal_brute_force(seed, count, size, tile, wraps):
    rng, space = np.random.default_rng(seed), Space(*map(float, size), tile, *wraps)
    with Simulation() as simulation:
        ids = np.array([simulation.spawn(Pose(), Presence(), Target()).id for _ in range(count)])
        grid = empty_grid(space, 1, count)
        simulation.provide(space)
        simulation.provide(grid, TargetGrid)
        simulation.add_systems([index_by(Target, TargetGrid)])
        for share_live in (1.0, 0.4):  # the second build must forget the first
            places, live = rng.uniform(0, size, (count, 2)), rng.random(count) < share_live
            pose = simulation.table(Pose)[0]
            (pose["x"][ids], pose["y"][ids]), simulation.table(Presence)["live"][0, ids] = places.T, live
            simulation.tick()
            for centre, reach in zip(rng.uniform(0, size, (20, 2)), rng.exponential(8, 20), strict=True):
                offsets = places - centre
                offsets -= np.array(wraps) * np.round(offsets / size) * size
                near = live & (np.hypot(*offsets.T) <= reach)
                found = np.sort(grid.found[: gather(grid, space, 0, *centre, reach)], order="entity")
                assert found["entity"].tolist() == ids[near].tolist()
                assert np.allclose(np.c_[found["x"], found["y"]], offsets[near])
            assert gather_all(grid, space, 0, 0.0, 0.0) == live.sum()
