"""Delimited files as people really save them load like clean ones."""

import codecs
import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest

from harness import metadata
from harness.scans import assert_rows

CLEAN = "id,city,price\n1,Zürich,1.5\n2,Café €,\n3,Oslo,-20.25\n"
SEMICOLONS = "id;city;price\n1;Zürich;1,5\n2;Café €;\n3;Oslo;-20,25\n"
ROWS = [(1, "Zürich", 1.5), (2, "Café €", None), (3, "Oslo", -20.25)]
TYPES = {"id": "long", "city": "string", "price": "double"}
FORMS = {
    "clean": CLEAN.encode(),
    "UTF-8 BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16 LE": codecs.BOM_UTF16_LE + CLEAN.encode("utf-16-le"),
    "UTF-16 BE": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "pipes": CLEAN.replace(",", "|").encode(),
    "semicolons": CLEAN.replace(",", ";").encode(),
    "semicolons and decimal commas": SEMICOLONS.encode(),
    "separator line of Excel": ("sep=;\n" + SEMICOLONS).encode(),
    "blank rows": ("\n" + CLEAN.replace("\n", "\n\n")).encode(),
    "rows of empty cells": CLEAN.replace("\n", "\n,,\n").encode(),
    "title": ("Prices by city\n\n" + CLEAN).encode(),
    "title with a comma": ("Prices, by city\nExported on Monday\n" + CLEAN).encode(),
    "title padded with cells": ("Prices by city,,\n,,\n" + CLEAN).encode(),
    "spaces around names and numbers": CLEAN.replace(",price", ", price ")
    .replace(",1.5", ", 1.5 ")
    .encode(),
    "quoted": '"id","city","price"\n"1","Zürich","1.5"\n2,"Café €",\n3,Oslo,"-20.25"\n'.encode(),
    **{
        f"{null} for null": CLEAN.replace("€,", f"€,{null}").encode()
        for null in ("NA", "N/A", "NULL", "\\N")
    },
    "all at once": ("Preise;;\n;;\n" + SEMICOLONS.replace("€;", "€;NA") + "\n")
    .replace("\n", "\r\n")
    .encode("cp1252"),
}


def load(tarn, content, *options, name="in.csv"):
    data = content if isinstance(content, bytes) else content.encode()
    (tarn.directory / name).write_bytes(data)
    return tarn.json("load", "db.t", name, *options)


@pytest.mark.parametrize("form", FORMS)
def test_file_loads_like_the_clean_one_into_a_new_and_an_existing_table(tarn, form):
    load(tarn, FORMS[form])
    assert metadata.column_types(tarn, "db.t") == TYPES
    load(tarn, FORMS[form])
    assert_rows(tarn, "db.t", ROWS * 2)


@pytest.mark.parametrize(
    ("extension", "codec"), [("gz", "gzip"), ("zst", "zstd"), ("bz2", "bz2"), ("lz4", "lz4")]
)
def test_compressed_file_loads_like_the_plain_one(tarn, extension, codec):
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, codec) as stream:
        stream.write(CLEAN.replace(",", "\t").encode("utf-16"))
    load(tarn, sink.getvalue().to_pybytes(), name=f"in.tsv.{extension}")
    assert_rows(tarn, "db.t", ROWS)


def test_quoted_fields_keep_delimiters_quotes_and_line_breaks(tarn):
    load(tarn, 'id,note\n1,"a,b"\n2,"say ""hi"""\n3,"x\n\ny"\n4,""\n5,\n6,5" nail\n7,NA\n8, a \n')
    notes = ["a,b", 'say "hi"', "x\n\ny", "", None, '5" nail', "NA", " a "]
    assert_rows(tarn, "db.t", list(enumerate(notes, 1)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_characters_and_quotes_survive_buffer_boundaries(tarn, encoding):
    notes = [f'🧊é"{"日" * (i % 23)}\r\n,{i}' for i in range(60_000)] + ["x" * 3_000_000]
    lines = (f'{i},"{note.replace('"', '""')}"\r\n' for i, note in enumerate(notes))
    load(tarn, ("id,note\r\n" + "".join(lines)).encode(encoding))
    assert_rows(tarn, "db.t", pa.table({"id": range(len(notes)), "note": notes}))


def test_windows_1252_is_noticed_after_megabytes_of_ascii(tarn):
    load(tarn, ("id,city\n" + "1,Oslo\n" * 400_000 + "2,Zürich\n").encode("cp1252"))
    assert tarn.column("SELECT city FROM db.t WHERE id = 2") == ["Zürich"]


def utc(*parts):
    return dt.datetime(*parts, tzinfo=dt.UTC)


INFERENCE = {
    "leading zeros": (["007", "12"], "string", ["007", "12"]),
    "zero alone": (["0", "-5"], "long", [0, -5]),
    "zero before the point": (["0.5", "3"], "double", [0.5, 3]),
    "beyond a double": (["9007199254740993"], "long", [2**53 + 1]),
    "ends of bigint": ([str(-(2**63)), str(2**63 - 1)], "long", [-(2**63), 2**63 - 1]),
    "beyond bigint": (["1", str(2**63)], "decimal(38,0)", [1, 2**63]),
    "beyond decimal": (["1", "9" * 39], "string", ["1", "9" * 39]),
    "exponents": (["0.001", "1E+2"], "double", [0.001, 100]),
    "many digits": (["0.12345678901234567891"], "decimal", [Decimal("0.12345678901234567891")]),
    "large integer among fractions": (["9007199254740993", "0.5"], "decimal", [2**53 + 1, 0.5]),
    "booleans": (["true", "FALSE", "NA"], "boolean", [True, False, None]),
    "numbers and text": (["1", "NA", "x"], "string", ["1", "NA", "x"]),
    "dates": (["2024-02-29", "NA"], "date", [dt.date(2024, 2, 29), None]),
    "no such date": (["2023-02-29"], "string", ["2023-02-29"]),
    "day first": (["01/02/2024", "13/02/2024"], "date", [dt.date(2024, 2, d) for d in (1, 13)]),
    "month first": (["02/01/2024", "02/13/2024"], "date", [dt.date(2024, 2, d) for d in (1, 13)]),
    "timestamps": (
        ["2024-01-02 03:04:05.123456", "2024-01-02T03:04:05", "2024-01-02"],
        "timestamp",
        [dt.datetime(2024, 1, 2, *time) for time in [(3, 4, 5, 123456), (3, 4, 5), ()]],
    ),
    "zones": (
        ["2024-01-02T03:04:05.12+00:00", "2024-01-02T03:04:05Z", "2024-01-02 08:34:05+05:30"],
        "timestamptz",
        [utc(2024, 1, 2, 3, 4, 5, 120000), utc(2024, 1, 2, 3, 4, 5), utc(2024, 1, 2, 3, 4, 5)],
    ),
    "only nulls": (["", ""], "string", [None, None]),
}


@pytest.mark.parametrize("case", INFERENCE)
def test_inferred_type_keeps_every_value(tarn, case):
    texts, expected_type, values = INFERENCE[case]
    load(tarn, "id,x\n" + "".join(f"{i},{text}\n" for i, text in enumerate(texts)))
    inferred = metadata.column_types(tarn, "db.t")["x"]
    assert expected_type in (inferred, inferred.partition("(")[0])
    assert_rows(tarn, "db.t", list(enumerate(values)))


def test_inference_sees_the_last_row_of_the_last_file(tarn):
    (tarn.directory / "a.csv").write_text("code,n\n" + "1,1\n" * 50_000)
    (tarn.directory / "b.csv").write_text("code,n\n" + "1,1\n" * 50_000 + "01,1.5\n")
    tarn.run("load", "db.t", "a.csv", "b.csv", "--commit-each")
    assert metadata.column_types(tarn, "db.t") == {"code": "string", "n": "double"}
    assert_rows(tarn, "db.t WHERE code <> '1'", [("01", 1.5)])


def test_decimals_are_read_exactly_in_any_notation(db):
    db.sql("CREATE TABLE db.t (id int, x decimal(38,3))")
    load(db, f"id,x\n1,0.001\n2,1E+2\n3,-.5\n4,{'9' * 35}.999\n5,1.50000\n")
    values = ["0.001", "100", "-0.5", "9" * 35 + ".999", "1.5"]
    assert_rows(db, "db.t", list(enumerate(map(Decimal, values), 1)))


OPTIONS = {
    "--delimiter": ("a:b\n1,5:x\n", [":", "--type", "a=string"], [("1,5", "x")]),
    "--encoding": ("a,b\n1,Łódź\n".encode("iso-8859-2"), ["iso-8859-2"], [(1, "Łódź")]),
    "--skip": ("made,today\na,b\n1,x\n", ["1"], [(1, "x")]),
    "--no-header": ("1,x\n2,y\n", [], [(1, "x"), (2, "y")]),
    "--null": ("a,b\n-,-\n2,y\n", ["-"], [(None, None), (2, "y")]),
    "--decimal": ("a;b\n1,234;x\n", [","], [(1.234, "x")]),
    "--date-order": ("a,b\n01/02/2024,x\n", ["mdy"], [(dt.date(2024, 1, 2), "x")]),
    "--type": ("a,b\n007,1.10\n", ["a=int", "--type", "B=decimal(4,2)"], [(7, Decimal("1.1"))]),
}


@pytest.mark.parametrize("option", OPTIONS)
def test_option_overrides_what_would_be_guessed(tarn, option):
    content, arguments, rows = OPTIONS[option]
    load(tarn, content, option, *arguments)
    assert_rows(tarn, "db.t", rows)


NOTES = {
    "word": (b"id,n\n1,5\n2,none\n3,7\n", 'in.csv:3: column "n" is string because of "none"'),
    "title": (FORMS["title"], "in.csv: took line 3 as the header"),
    "encoding": (FORMS["Windows-1252"], "in.csv: read as Windows-1252"),
}


@pytest.mark.parametrize("guess", NOTES)
def test_guess_that_could_surprise_is_noted(db, guess):
    content, note = NOTES[guess]
    (db.directory / "in.csv").write_bytes(content)
    assert note in db.run("load", "db.t", "in.csv").stderr


def test_clean_file_loads_without_a_note(db):
    (db.directory / "in.csv").write_bytes(FORMS["clean"])
    assert db.run("load", "db.t", "in.csv").stderr == ""
