"""Follows the pages that need a broker."""

from harness.manual import Page


def test_declarations(tarn, broker):
    with Page(tarn, "declarations.md", {"localhost:9092": broker.address}) as page:
        page.save("Declarations", "declarations/orders.yaml")
        page.run("Declarations", status=3)


def test_pipelines(tarn, broker, flow):
    again = f"{flow.topic}-again"
    broker.create_topics([again])
    flow.send({"id": 1, "amount": 950})
    table = {
        "localhost:9092": broker.address,
        "topic: orders": f"topic: {flow.topic}",
        "orders-again": again,
        "commitInterval: 10s": "commitInterval: 0.2s",
    }
    with Page(tarn, "pipelines.md", table) as page:
        page.save("Kafka pipelines", "orders.yaml")
        with page.serve("Kafka pipelines"):
            flow.drain("orders")
            assert "950" in page.run("Kafka pipelines")
            tarn.run("pipeline", "pause", "orders")
            page.run("Contracts")
            flow.send({"id": 2, "amount": "9.50 EUR"})
            flow.drain("orders")
            rows = flow.rows("value.cents, value.amount", "raw.orders")
            assert rows == [(950, None), (None, "9.50 EUR")]
            page.run("Verify and republish")
    assert flow.consume(again) == flow.consume(flow.topic)
