"""A Kafka broker with the topic `clicks`, for the console's tests.

It prints its address. For each number on standard input it sends that many records, and then
prints a line. It ends with its input.
"""

import sys
import tempfile
from pathlib import Path

from bench.kafka_servers import Broker
from confluent_kafka import Producer

with tempfile.TemporaryDirectory() as folder:
    broker = Broker(Path(folder) / "kafka")
    try:
        broker.create_topics(["clicks"])
        producer = Producer(broker.client_settings())
        print(broker.address, flush=True)
        for line in sys.stdin:
            for n in range(int(line)):
                producer.produce("clicks", f'{{"id": {n}}}')
            assert producer.flush(120) == 0
            print("sent", flush=True)
    finally:
        broker.kill()
