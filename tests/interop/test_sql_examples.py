"""The scripts in examples/ mean the same to Spark."""

import pytest

from harness.rows import assert_same_rows
from harness.tarn import REPOSITORY, Tarn


@pytest.mark.parametrize(
    ("example", "table"), [("scd2", "crm.dim_customer"), ("deduplicate", "clean.orders")]
)
def test_spark_gets_the_same_rows_from_an_example(db, spark, tmp_path, example, table):
    alone = Tarn(tmp_path / "alone")
    for name in ("setup.sql", "merge.sql"):
        script = (REPOSITORY / "examples" / example / name).read_text()
        alone.sql(script)
        spark.run(*script.split(";")[:-1])
    assert_same_rows(alone.arrow(f"FROM {table}"), spark.arrow(f"SELECT * FROM {table}"))
