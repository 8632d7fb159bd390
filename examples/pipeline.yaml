# tarn pipeline create -f examples/pipeline.yaml, then tarn serve. See docs/pipelines.md.
apiVersion: tarn/v1
kind: KafkaCluster
name: main
spec:
  client: {bootstrap.servers: "localhost:9092"}
  schemaRegistry: {url: "http://localhost:8081"}
---
# Keeps every record of every matching topic, with its bytes, in a table for each topic.
apiVersion: tarn/v1
kind: Pipeline
name: events
spec:
  cluster: main
  topicPattern: 'events\..*'
  format: json
  table: raw.{topic}
  commitInterval: 1m
---
# Keeps a table equal to the one that Debezium reads.
apiVersion: tarn/v1
kind: Pipeline
name: customers
spec:
  cluster: main
  topic: db.public.customers
  format: avro
  mode: debezium
  table: crm.customers
  owner: crm-team
