CREATE DATABASE IF NOT EXISTS raw;
CREATE DATABASE IF NOT EXISTS clean;

-- Change events as they were delivered: at least once, and in any order.
CREATE TABLE raw.order_events (
  order_id    bigint,
  version     int,
  status      string,
  amount      decimal(10, 2),
  received_at timestamp_ntz
) USING iceberg
PARTITIONED BY (days(received_at));

INSERT INTO raw.order_events VALUES
  (1,    1, 'placed',  20.00, TIMESTAMP '2024-06-01 09:00:00'),
  (1,    2, ' Paid',   20.00, TIMESTAMP '2024-06-01 09:05:00'),
  (1,    2, ' Paid',   20.00, TIMESTAMP '2024-06-01 09:06:00'),  -- delivered twice
  (2,    2, 'SHIPPED', 35.50, TIMESTAMP '2024-06-01 10:00:00'),
  (2,    1, 'placed',  35.50, TIMESTAMP '2024-06-02 08:00:00'),  -- late
  (3,    1, 'placed',   9.99, TIMESTAMP '2024-06-02 11:00:00'),
  (NULL, 1, 'placed',   1.00, TIMESTAMP '2024-06-02 12:00:00');  -- no key

CREATE TABLE clean.orders (
  order_id bigint NOT NULL,
  status   string,
  amount   decimal(10, 2),
  version  int
) USING iceberg
PARTITIONED BY (bucket(4, order_id));
