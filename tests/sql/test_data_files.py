"""Runs each `*.test` file in this folder on a new warehouse that holds the namespace `db`.

A file is a list of records with blank lines between them; lines that start with `#` are comments.
A record is a directive, its input and, after a line `----`, what is expected. Each record is one
process, and may hold several statements.

    run               The statements succeed.
    query [columns]   The last result is these rows, in order, after its column names if asked.
    output            The results, as CSV, contain each of these lines.
    error             A statement fails, and the message contains each of these lines.
    caret             A statement fails, and the caret is under this text in the typed line.
    let NAME          The last result is one value, which later records can use as ${NAME}.
    command [fails]   The input is a command line. If it fails, as for `error`.
    variants NAME...  The file runs once for each variant named by name or trait, or `all`.

Adding iceberg, v2, v3, delta, merge-on-read or copy-on-write limits a directive to those variants.
${properties} is the variant's table properties, ${warehouse} the warehouse's folder and ${scratch}
a folder for other files.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from sql.variants import ALL_VARIANTS, VARIANTS

CONDITIONS = {trait for variant in ALL_VARIANTS for trait in variant.traits}


@dataclass
class Record:
    line: int
    kind: str
    words: list
    body: str


def read_records(path):
    records, in_record = [], False
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if not line:
            in_record = False
        elif in_record:
            records[-1].body += line + "\n"
        elif not line.startswith("#"):
            kind, *words = line.split()
            records.append(Record(number, kind, words, ""))
            in_record = True
    return records


def cases():
    for path in sorted(Path(__file__).parent.glob("*.test")):
        records = read_records(path)
        if records[0].kind != "variants":
            yield pytest.param(path, records, VARIANTS[0], id=path.stem)
            continue
        names = records.pop(0).words
        chosen = [v for v in ALL_VARIANTS if {"all", str(v), *v.traits}.intersection(names)]
        assert len(chosen) >= len(names), f"{path.name} names an unknown variant"
        for variant in chosen:
            yield pytest.param(path, records, variant, id=f"{path.stem}-{variant}")


def show(value):
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case list():
            return f"[{', '.join(map(show, value))}]"
        case tuple():
            return "{" + ", ".join(f"{key}: {show(item)}" for key, item in value) + "}"
    return str(value)


def last_result(tarn, statements):
    """Rows as (name, value) pairs. Numbers stay text, so that a lost digit shows."""
    stdout = tarn.run("--json", "sql", stdin=statements).stdout
    return json.loads(stdout, parse_float=str, object_pairs_hook=tuple)


def assert_contains(text, parts):
    assert parts, "the record expects nothing"
    assert "INTERNAL" not in text
    for part in parts:
        assert part in text


def assert_caret_under(stderr, typed, text):
    found = re.search(r"^(LINE (\d+): )(.*)\n( *)\^", stderr, re.MULTILINE)
    assert found, stderr
    label, number, shown, indent = found.groups()
    assert shown == typed.splitlines()[int(number) - 1]
    assert (label + shown)[len(indent) :].startswith(text), stderr


def check(tarn, record, variables):
    body = re.sub(r"\$\{(\w+)\}", lambda name: variables[name[1]], record.body)
    given, _, expected = body.partition("----\n")
    expected = expected.splitlines()
    match record.kind, [word for word in record.words if word not in CONDITIONS]:
        case "run", []:
            tarn.sql(given)
        case "query", ([] | ["columns"]) as columns:
            rows = last_result(tarn, given)
            lines = [" | ".join(name for name, _ in row) for row in rows[:1] if columns]
            lines += [" | ".join(show(value) for _, value in row) for row in rows]
            assert lines == expected
        case "output", []:
            assert_contains(tarn.run("sql", "--csv", stdin=given).stdout, expected)
        case "error", []:
            # The echo of the typed line must not satisfy the expectation.
            assert_contains(re.sub(r"(?m)^LINE \d+: .*", "", tarn.sql_fails(given)), expected)
        case "caret", []:
            assert_caret_under(tarn.sql_fails(given), given, *expected)
        case "let", [name]:
            variables[name] = show(tarn.value(given))
        case "command", []:
            tarn.run(*given.split())
        case "command", ["fails"]:
            assert_contains(tarn.fails(*given.split()), expected)
        case _:
            raise ValueError(f"unknown directive: {record.kind} {record.words}")


@pytest.mark.parametrize(("path", "records", "variant"), list(cases()))
def test_statements_give_the_expected_results(db, path, records, variant):
    variables = {
        "properties": variant.properties,
        "warehouse": str(db.warehouse),
        "scratch": str(db.directory),
    }
    for record in records:
        if CONDITIONS.intersection(record.words) <= variant.traits:
            try:
                check(db, record, variables)
            except AssertionError as failure:
                failure.add_note(f"{path.name}:{record.line}\n{record.body}")
                raise
