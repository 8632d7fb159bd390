apiVersion: tarn/v1
kind: KafkaCluster
name: main
spec:
  client:
    bootstrap.servers: {env: KAFKA_BROKERS}
