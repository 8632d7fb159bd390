"""The table agrees with the model through rivals, faults and crashes."""

import pytest

from harness.simulation import simulate

BATCH = 100
WRITERS = ["insert", "delete", "update", "merge", "transaction", "restore", "ingest", "erase"]
FAULTS = ["failure", "short write", "full disk", "lost reply", "crash", "clock jump"]


def pytest_generate_tests(metafunc):
    if "seeds" in metafunc.fixturenames:
        count = metafunc.config.getoption("--seeds")
        batches = [range(first, min(first + BATCH, count)) for first in range(0, count, BATCH)]
        metafunc.parametrize("seeds", batches, ids=lambda seeds: f"from {seeds[0]}")


def test_invariants_hold(seeds):
    result = simulate(seeds[0], seeds[-1])
    result.assert_holds()
    if len(seeds) == BATCH:
        expected = [f"commits of {name}" for name in (*WRITERS, "compaction", "retention")]
        expected += [f"fault: {name}" for name in FAULTS]
        expected += ["snapshots expired", "files deleted that a snapshot had held"]
        assert [what for what in expected if not result.tally.get(what)] == []


@pytest.mark.parametrize("seed", [0, 1], ids=["iceberg", "delta"])
def test_crash_at_each_call_of_each_step(seed):
    result = simulate("--sweep", seed)
    result.assert_holds()
    crashes = [count for what, count in result.tally.items() if what.startswith("crashes in ")]
    assert len(crashes) >= 13 and min(crashes) >= 3


def test_seed_replays_alone_as_it_ran_among_others():
    together = simulate(0, 11).lines
    for seed in range(6, 12):
        trace = simulate("--trace", seed, seed).lines
        assert len(trace) > 200 and together[seed] in trace
