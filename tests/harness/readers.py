"""Reads a Delta table's folder with delta-rs, and its views with PyIceberg and the Hudi reader."""

import re
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable
from hudi import HudiReadOptions, HudiTable
from pyiceberg.table import StaticTable

from harness.delta import delta_rs


def formats(names):
    """The property that turns the views on."""
    return f"'delta.universalFormat.enabledFormats' = '{names}'"


def delta_rows(folder, where="true", select="*", version=None):
    return delta_rs(folder, version=version)(f"SELECT {select} FROM t WHERE {where}")


def live_files(folder):
    return set(map(Path, DeltaTable(folder).file_uris()))


def stored_files(folder):
    """Data files and change files, live or not."""
    return {path for path in folder.rglob("*.parquet") if path.parent.name != "_delta_log"}


def iceberg_view(folder):
    """As it lies there. A load over REST would first bring it up to date."""
    files = (folder / "metadata").glob("*.metadata.json")
    newest = max(files, key=lambda path: int(re.search(r"\d+", path.name)[0]))
    return StaticTable.from_metadata(str(newest))


def hudi_rows(folder, *filters):
    """A filter is (column, operator, value)."""
    table = HudiTable(str(folder))
    batches = table.read(HudiReadOptions(filters=[tuple(map(str, each)) for each in filters]))
    parts = [pa.table(rows).select(table.get_schema().names) for rows in batches if len(rows)]
    return pa.concat_tables(parts, promote_options="permissive") if parts else []
