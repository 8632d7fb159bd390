"""What can be checked in README.md and docs/ without running their blocks."""

import re
import shlex
from functools import cache

import pytest

from harness import manual
from harness.manual import NOT_RUN, PAGES
from harness.tarn import REPOSITORY

BLOCKS = [block for page in PAGES for block in manual.blocks(page)]


def test_every_block_is_run_or_listed():
    """A Page fails its test unless all its blocks have run, so each page only needs one."""
    tests = "".join(path.read_text() for path in REPOSITORY.glob("tests/*/test_manual*.py"))
    followed = set(re.findall(r'with Page\(\w+, "([\w.]+)"', tests))
    assert {block.page for block in BLOCKS if block.has_to_run} == followed
    for page, words in NOT_RUN:
        assert sum(words in block.text for block in manual.blocks(page)) == 1, (page, words)
    inert = {"", "yaml", "json", "ini", "properties", "toml", "text", "cpp"}
    assert {block.language for block in BLOCKS} <= manual.RUNNABLE | inert


def anchors(path):
    headings = manual.HEADING.findall(manual.prose(path.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_and_anchors_resolve():
    broken = []
    for page in PAGES.values():
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", manual.prose(page.read_text())):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_commands_and_options_exist_in_prose_and_in_blocks_that_are_not_run(tarn):
    @cache
    def offers(*command):
        options, _, commands = tarn.run(*command, "--help").stdout.partition("SUBCOMMANDS:")
        return re.findall(r"--[\w-]+", options), re.findall(r"^  (\w+)", commands, re.M)

    def exists(line):
        command, previous = [], ""
        for word in shlex.split(line, comments=True):
            options, commands = offers(*command)
            if word in commands:
                command.append(word)
            elif word.startswith("--"):
                if word.split("=")[0] not in options + offers()[0]:
                    return False
            elif commands and re.fullmatch("[a-z]+", word) and not previous.startswith("--"):
                # A hidden command still has a help of its own.
                if offers(*command, word) == offers(*command):
                    return False
                command.append(word)
            previous = word
        return True

    assert not any(map(exists, ["bogus", "optimizer bogus", "sql --bogus"]))
    lines = set()
    for page in PAGES.values():
        lines.update(re.findall(r"`tarn ([^`]+)`", manual.prose(page.read_text())))
    for block in BLOCKS:
        if not block.has_to_run:
            text = block.text.replace("\\\n", "")
            lines.update(re.findall(r"(?:^|^\$ |/bin/)tarn (.+)", text, re.M))
    assert any("--oidc-issuer" in line for line in lines)
    assert [line for line in sorted(lines) if not exists(line)] == []


@pytest.mark.parametrize(
    "text",
    [
        "curl localhost:8181/api",
        "curl http://127.0.0.1:8181/api",
        "tarn catalog move postgres://tarn@db/tarn",
        "tarn serve --allow-host tarn.example.com",
        "tarn --warehouse s3://lake/warehouse sql",
        "tarn catalog attach aws --type glue",
        "tarn --catalog sqlite:/var/lib/catalog.db sql",
        "INSTALL iceberg;",
    ],
)
def test_text_that_would_leave_the_test_is_refused(tmp_path, text):
    with pytest.raises(AssertionError, match="substitute"):
        manual.assert_stays_here(text, tmp_path, {}, "127.0.0.1:0")
