"""Plays a shop whose orders went to an old warehouse, and now go to Kafka too.

export FOLDER    writes orders 1 to 5,000 as that warehouse exports them
send FIRST LAST  sends orders to the topic, about 1,000 a second
"""

import datetime
import json
import os
import sys
import time
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from confluent_kafka import Producer

START = datetime.datetime(2025, 3, 1, tzinfo=datetime.UTC)


def order(number: int) -> dict[str, Any]:
    return {
        "id": number,
        # Some orders are placed before those with a lower number.
        "placed_at": START + datetime.timedelta(minutes=2 * number - number % 7 * 3),
        "region": ("north", "south", None)[number % 3],
        "amount_cents": number * 37 % 10_000,
    }


def export(folder: str) -> None:
    orders = pa.Table.from_pylist([order(number) for number in range(1, 5001)])
    pq.write_to_dataset(orders.rename_columns({"id": "order_no"}), folder, ["region"])


def send(first: int, last: int) -> None:
    producer = Producer({"bootstrap.servers": os.environ["KAFKA_BROKERS"]})
    for number in range(first, last + 1):
        value = json.dumps(order(number), default=datetime.datetime.isoformat)
        producer.produce("shop.orders", value, key=str(number))
        time.sleep(0.001)
    if producer.flush(60):
        sys.exit("Kafka did not take every order")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["export", folder]:
            export(folder)
        case ["send", first, last]:
            send(int(first), int(last))
        case _:
            sys.exit(__doc__)
