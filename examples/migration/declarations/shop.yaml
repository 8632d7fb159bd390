# The topic, its table, its pipeline, the table's optimizers, two roles and their grants.
apiVersion: tarn/v1
kind: Topic
name: shop.orders
spec:
  partitions: 3
  ingest:
    table: shop.orders
    format: json
    layout: flat
    partitionBy: [day(placed_at)]
    commitInterval: 1s
    owner: shop-team
    readers: [analysts]
    optimizers:
      retention: {configuration: {snapshotRetentionDays: 14}}
---
apiVersion: tarn/v1
kind: Namespace
name: reports
spec: {owner: shop-team}
---
apiVersion: tarn/v1
kind: Grant
name: analysts read reports
spec: {role: analysts, privileges: [SELECT], namespace: reports}
