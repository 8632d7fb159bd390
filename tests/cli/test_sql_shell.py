"""The interactive shell, driven through a pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import termios
from functools import partial

import pytest

from sql.staging import stored_files, wait_until

CTRL_A, CTRL_C, CTRL_D, TAB, UP, LEFT = "\x01", "\x03", "\x04", "\t", "\x1b[A", "\x1b[D"
PROMPT, TRANSACTION_PROMPT = "tarn> ", "tarn*> "
PATIENCE = 60


def take_terminal():
    """Makes standard input the controlling terminal, so that Ctrl-C becomes a signal."""
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Shell:
    def __init__(self, tarn):
        self.terminal, child = pty.openpty()
        termios.tcsetwinsize(child, (50, 200))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), child)
        env = {"TERM": "xterm", "LC_ALL": "C.UTF-8"}
        self.process = tarn.popen(
            "sql", env=env, start_new_session=True, preexec_fn=take_terminal, **streams
        )
        os.close(child)
        self.unread = b""

    def __enter__(self):
        self.expect(PROMPT)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)

    def expect(self, text):
        """Everything shown up to and including `text`."""
        while text.encode() not in self.unread:
            assert select.select([self.terminal], [], [], PATIENCE)[0], (text, self.unread)
            self.unread += os.read(self.terminal, 65536)
        shown, found, self.unread = self.unread.partition(text.encode())
        return (shown + found).decode().replace("\r", "")

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def enter(self, keys, until="\n" + PROMPT):
        """What the shell shows between the typed line and the next prompt."""
        self.type(keys + "\r")
        return self.expect(until).partition("\n")[2]


@pytest.fixture
def shell(tarn):
    tarn.sql("""CREATE DATABASE logistics;
                CREATE TABLE logistics.shipments AS SELECT 4711 AS tracking_number""")
    with Shell(tarn) as shell:
        yield shell


def test_a_statement_prints_its_result_and_its_time(shell):
    shown = shell.enter("SELECT 6 * 7 AS answer, upper('größe é');")
    assert "42" in shown
    assert "E É" in shown
    assert re.search(r"\d ?m?s\b", shown)


def test_nothing_of_a_longer_statement_stays_behind_a_shorter_one(shell):
    shell.enter("SELECT 'é';    SELECT 6 * 7;")
    shown = shell.enter("SELECT 'ö' || 1;")
    assert "ö1" in shown
    assert "error" not in shown
    assert "42" not in shown


def test_a_statement_runs_only_once_a_semicolon_ends_it(shell):
    shell.type("SELECT length('a;\r")
    shell.type("b') * 1000\r")
    assert "4711" in shell.enter("+ 711;")


def test_the_line_can_be_edited(shell):
    assert "1230" in shell.enter(f"13 * 10;{LEFT * 7}2{CTRL_A}SELECT ")


def test_history_recalls_a_whole_statement_in_a_later_session(tarn, shell):
    shell.enter("SELECT 4700 -- a comment\r+ 11;")
    shell.type(CTRL_D)
    assert shell.process.wait(PATIENCE) == 0
    with Shell(tarn) as later:
        assert "4711" in later.enter(UP)


@pytest.mark.parametrize(
    "keys",
    [
        f"SELE{TAB} * FROM logistics.shipments;",
        f"SELECT * FROM logistics.shi{TAB};",
        f"SELECT * FROM logis{TAB}shi{TAB};",
        f"SELECT 1, * FROM logistics.shipments WHERE tracking_n{TAB} > 0;",
    ],
    ids=["keyword", "table", "namespace", "column"],
)
def test_tab_completes(shell, keys):
    assert "4711" in shell.enter(keys)


def test_tab_completes_a_table_created_in_the_session(shell):
    shell.enter(f"SELECT * FROM logistics.shi{TAB};")
    shell.enter("CREATE TABLE logistics.returns AS SELECT 815 AS n;")
    assert "815" in shell.enter(f"SELECT * FROM logistics.ret{TAB};")


def test_an_error_points_into_the_typed_line(shell):
    shown = shell.enter("SELECT `tracking_number`,\r  nope FROM logistics.shipments;")
    assert "LINE 2:   nope FROM logistics.shipments;\n          ^" in shown


def test_an_error_leaves_the_transaction_open_and_unchanged(tarn, shell):
    inside = partial(shell.enter, until="\n" + TRANSACTION_PROMPT)
    inside("BEGIN;")
    inside("INSERT INTO logistics.shipments VALUES (1);")
    late_failure = "SELECT if(range < 500000, range, error('late')) FROM range(500001)"
    assert "error: " in inside(f"INSERT INTO logistics.shipments {late_failure};")
    assert "error: " in inside("SELEC 1;")
    assert "error: " not in shell.enter("COMMIT;")
    assert tarn.column("FROM logistics.shipments ORDER BY 1") == [1, 4711]


def test_ctrl_c_cancels_the_statement_and_keeps_the_shell(tarn, shell):
    tarn.sql("""ALTER TABLE logistics.shipments
                SET TBLPROPERTIES ('write.target-file-size-bytes'='1000000')""")
    files = stored_files(tarn)
    shell.type("INSERT INTO logistics.shipments SELECT range % 1000003 FROM range(1e12::bigint);\r")
    wait_until(lambda: stored_files(tarn) - files, shell.process)
    shell.type(CTRL_C)
    shell.expect(PROMPT)
    assert "4711" in shell.enter("SELECT sum(tracking_number) FROM logistics.shipments;")
    assert stored_files(tarn) == files


def test_ctrl_c_discards_what_was_typed(shell):
    shell.type("DELETE FROM logistics.shipments")
    shell.expect("shipments")
    shell.type(CTRL_C)
    shell.expect(PROMPT)
    assert "4711" in shell.enter("FROM logistics.shipments;")


def test_leaving_rolls_back_an_open_transaction(tarn, shell):
    assert ".quit" in shell.enter(".help")
    shell.enter("BEGIN; DELETE FROM logistics.shipments;", until=TRANSACTION_PROMPT)
    shell.enter(".quit", until="rolled back")
    shell.process.wait(PATIENCE)
    assert tarn.value("FROM logistics.shipments") == 4711
