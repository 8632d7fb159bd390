"""Runs the commands of examples/migration/README.md, with Spark as the view's reader."""

import os
import re
import shutil
import subprocess

import pytest

from harness.engines import local_rest_properties
from harness.rows import assert_same_rows, query
from harness.server import Server, wait_until
from harness.spark import Spark
from harness.tarn import EXECUTABLE, REPOSITORY, TIMEOUT

EXAMPLE = REPOSITORY / "examples/migration"
VIEW = "SELECT order_no, placed_at, amount_cents, region FROM reports.orders"


def orders(last):
    return query(f"""SELECT n, TIMESTAMPTZ '2025-03-01 00:00:00Z' + to_minutes(2 * n - n % 7 * 3),
        n * 37 % 10000, ['north', 'south', NULL][n % 3 + 1] FROM range(1, {last + 1}) r(n)""")


@pytest.fixture
def step(tarn, broker):
    """A function that runs the commands under a heading, and returns what they print."""
    shutil.copytree(EXAMPLE, tarn.directory, dirs_exist_ok=True)
    tarn.env["KAFKA_BROKERS"] = broker.address
    path = {"PATH": f"{EXECUTABLE.parent}:{os.environ['PATH']}"}
    text = (EXAMPLE / "README.md").read_text()
    commands = dict(re.findall(r"^## (.+?)\n.*?```sh\n(.*?)```", text, re.S | re.M))
    unused = set(commands)

    def run(heading, status=0):
        unused.discard(heading)
        result = subprocess.run(
            ["bash", "-ec", commands[heading]],
            cwd=tarn.directory,
            env=tarn.environment(path),
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )
        assert result.returncode == status, result.stderr + result.stdout
        return result.stdout

    yield run
    assert not unused


def test_readers_move_from_an_export_to_a_live_table_and_back(tarn, step, root_session):
    assert not tarn.warehouse.exists()
    step("Declare")
    with Server(tarn) as server:
        spark = Spark(root_session, local_rest_properties(server.admin))
        step("Give readers a view")
        assert_same_rows(spark.arrow(VIEW), orders(5000))

        assert "which is all" in step("Backfill while orders arrive")
        wait_until(lambda: tarn.json("pipeline", "status", "shop.orders")["lag"] == 0)
        assert "Equal: 5,000 rows" in step("Compare")
        assert tarn.json("pipeline", "verify", "shop.orders")["checked"] == 5000

        good = tarn.value('SELECT snapshot_id FROM shop."orders$refs"')
        tarn.sql("""UPDATE shop.orders SET amount_cents = amount_cents + 1 WHERE id = 17;
            DELETE FROM shop.orders WHERE id = 2500;
            INSERT INTO shop.orders FROM shop.orders WHERE id = 4500""")
        found = step("Compare", status=3)
        assert "1 missing, 0 extra, 1 duplicate, 1 changed" in found
        assert "changed: order_no=17, amount_cents: 629 -> 630" in found
        assert "missing: order_no=2500," in found
        assert "duplicate: order_no=4500," in found
        assert "reports.orders is unchanged" in step("Cut over", status=3)
        assert_same_rows(spark.arrow(VIEW), orders(5000))

        tarn.sql(f"RESTORE TABLE shop.orders TO VERSION AS OF {good}")
        step("Cut over")
        assert_same_rows(spark.arrow(VIEW), orders(9000))
        assert_same_rows(tarn.arrow(VIEW), orders(9000))
        step("Go back")
        assert_same_rows(spark.arrow(VIEW), orders(5000))
    assert "No changes" in tarn.run("plan", "-f", "declarations", "--set", "shop").stdout
