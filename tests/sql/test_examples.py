"""The scripts in examples/ do what their comments say."""

from harness.rows import tuples
from harness.tarn import REPOSITORY

DIMENSION = "SELECT customer_id, city, valid_from, valid_to FROM crm.dim_customer ORDER BY 1, 3"
ORDERS = "SELECT * FROM clean.orders ORDER BY order_id"


def run(tarn, script):
    return tarn.json("sql", "-f", REPOSITORY / "examples" / script)


def test_a_changed_customer_gets_a_closed_row_and_a_current_one(tarn):
    run(tarn, "scd2/setup.sql")
    run(tarn, "scd2/merge.sql")
    assert tuples(tarn.sql(DIMENSION)) == [
        (1, "London", "2024-01-01", None),
        (2, "New York", "2023-05-01", "2024-01-01"),
        (2, "Arlington", "2024-01-01", "2024-06-01"),
        (2, "Philadelphia", "2024-06-01", None),
        (3, None, "2024-01-01", "2024-06-01"),
        (3, "Austin", "2024-06-01", None),
        (4, "Boston", "2024-06-01", None),
    ]
    assert tarn.value("SELECT count(*) FROM crm.dim_customer.snapshots") == 2
    assert run(tarn, "scd2/merge.sql") == [{"rows": 0}]

    tarn.sql("INSERT OVERWRITE crm.customer_extract VALUES (4, 'Barbara', NULL, '2024-07-01')")
    run(tarn, "scd2/merge.sql")
    assert tuples(tarn.sql(DIMENSION))[6:] == [
        (4, "Boston", "2024-06-01", "2024-07-01"),
        (4, None, "2024-07-01", None),
    ]


def test_repeated_and_late_events_leave_one_row_for_each_order(tarn):
    run(tarn, "deduplicate/setup.sql")
    run(tarn, "deduplicate/merge.sql")
    assert tuples(tarn.sql(ORDERS)) == [
        (1, "paid", 20.0, 2),
        (2, "shipped", 35.5, 2),
        (3, "placed", 9.99, 1),
    ]

    tarn.sql("""INSERT INTO raw.order_events VALUES
                (1, 3, 'shipped', 18, '2024-06-03'), (1, 3, 'shipped', 18, '2024-06-04'),
                (2, 1, 'placed', 0, '2024-06-03'), (3, 2, 'deleted', NULL, '2024-06-03')""")
    run(tarn, "deduplicate/merge.sql")
    assert tuples(tarn.sql(ORDERS)) == [(1, "shipped", 18.0, 3), (2, "shipped", 35.5, 2)]
    assert run(tarn, "deduplicate/merge.sql") == [{"rows": 0}]
