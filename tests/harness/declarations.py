"""Declarations for `tarn plan` and `tarn apply`."""

import jsonschema
import yaml


def declare(kind, name, **spec):
    return {"apiVersion": "tarn/v1", "kind": kind, "name": name, "spec": spec}


def table(name="db.t", columns=None, **spec):
    """A type that ends in ! is required."""
    listed = [
        {"name": column, "type": kind.rstrip("!"), "required": kind.endswith("!")}
        for column, kind in (columns or {"id": "bigint"}).items()
    ]
    return declare("Table", name, columns=listed, **spec)


def plan(tarn, *documents, options=()):
    """The changes by `action kind name`, each with the texts of its differences."""
    return _changes(tarn, "plan", documents, options)


def apply(tarn, *documents, options=()):
    """The same, after which a plan has to be empty."""
    changes = _changes(tarn, "apply", documents, options)
    same = [option for option in options if option != "--allow-destroy"]
    assert plan(tarn, *documents, options=same) == {}
    return changes


def refusal(tarn, *documents, options=()):
    return tarn.fails("apply", "-f", "-", *options, stdin=yaml.safe_dump_all(documents))


def _changes(tarn, command, documents, options):
    text = yaml.safe_dump_all(documents)
    result = tarn.run("--json", command, "-f", "-", *options, stdin=text, status=None)
    assert result.returncode in (0, 3), result.stderr
    changes = yaml.safe_load(result.stdout)["changes"]
    assert result.returncode == (3 if changes and command == "plan" else 0)
    return {
        f"{change['action']} {change['kind']} {change['name']}" + " (drift)" * change["drift"]: [
            difference["text"] for difference in change["differences"]
        ]
        for change in changes
    }


def schema_errors(tarn, documents):
    schema = tarn.json("export", "--schema")
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    return [error.message for document in documents for error in validator.iter_errors(document)]


def assert_export_is_whole(tarn):
    """It fits the JSON Schema, and plans no change. Returns its text."""
    text = tarn.run("export").stdout
    assert schema_errors(tarn, yaml.safe_load_all(text)) == []
    assert "No changes" in tarn.run("plan", "-f", "-", stdin=text).stdout
    return text


def state(tarn):
    """The bytes of the catalog and the names of all files, which any change would alter."""
    return tarn.database.read_bytes(), set(tarn.warehouse.rglob("*"))
