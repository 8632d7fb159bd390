CREATE DATABASE IF NOT EXISTS crm;

-- One row for each version of a customer, valid from valid_from until just before valid_to.
CREATE TABLE crm.dim_customer (
  customer_id bigint NOT NULL,
  name        string,
  city        string,
  valid_from  date NOT NULL,
  valid_to    date COMMENT 'null on the current row'
) USING iceberg;

INSERT INTO crm.dim_customer VALUES
  (1, 'Ada',    'London',    DATE '2024-01-01', NULL),
  (2, 'Grace',  'New York',  DATE '2023-05-01', DATE '2024-01-01'),
  (2, 'Grace',  'Arlington', DATE '2024-01-01', NULL),
  (3, 'Edsger', NULL,        DATE '2024-01-01', NULL);

-- The latest extract from the source system, with at most one row for each customer.
CREATE TABLE crm.customer_extract (
  customer_id  bigint NOT NULL,
  name         string,
  city         string,
  extracted_on date NOT NULL
) USING iceberg;

INSERT INTO crm.customer_extract VALUES
  (1, 'Ada',     'London',       DATE '2024-06-01'),  -- unchanged
  (2, 'Grace',   'Philadelphia', DATE '2024-06-01'),  -- moved
  (3, 'Edsger',  'Austin',       DATE '2024-06-01'),  -- city now known
  (4, 'Barbara', 'Boston',       DATE '2024-06-01');  -- new
