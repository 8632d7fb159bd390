-- MERGE refuses two source rows for one target row, so the source keeps each order's newest event.
MERGE INTO clean.orders AS o
USING (
  SELECT order_id, version, lower(trim(status)) AS status, amount
  FROM (
    SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY version DESC, received_at) AS nth
    FROM raw.order_events
    WHERE order_id IS NOT NULL
  ) AS ranked
  WHERE nth = 1
) AS e
ON o.order_id = e.order_id
WHEN MATCHED AND e.version > o.version AND e.status = 'deleted' THEN DELETE
WHEN MATCHED AND e.version > o.version THEN UPDATE SET *
WHEN NOT MATCHED AND e.status IS DISTINCT FROM 'deleted' THEN INSERT *;
