"""Follows the page that connects other engines."""

import importlib.resources

import duckdb

from harness.manual import Page
from harness.server import Server


def test_compatibility(tarn):
    tarn.sql("CREATE DATABASE shop; CREATE TABLE shop.items AS SELECT 'pen' AS name")
    loads = []
    for name in ("httpfs", "avro", "iceberg"):
        folder = importlib.resources.files(f"duckdb_extension_{name}")
        link = tarn.directory / f"{name}.duckdb_extension"
        link.symlink_to(f"{folder}/extensions/v{duckdb.__version__}/{link.name}")
        loads.append(f"LOAD '{link}'")
    with Server(tarn) as server:
        reader = server.principal("SELECT ON NAMESPACE shop")
        name, secret = reader.credential.split(":")
        table = {
            "http://localhost:8181": server.url,
            "NAME:SECRET": reader.credential,
            "'NAME'": f"'{name}'",
            "'SECRET'": f"'{secret}'",
            "INSTALL iceberg": ";".join(loads),
        }
        with Page(tarn, "compatibility.md", table) as page:
            read = "print(catalog.load_table('shop.items').scan().to_arrow())"
            assert "pen" in page.run("PyIceberg", then=read)
            _, statements, _ = page.take("DuckDB")
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as engine:
                engine.execute(statements)
                assert engine.execute("FROM tarn.shop.items").fetchall() == [("pen",)]
