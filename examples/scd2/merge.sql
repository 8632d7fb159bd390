-- A source row takes one action, and a changed customer needs two. So each change appears twice:
-- with its key, to close the current row, and with a null key, which matches nothing and inserts.
MERGE INTO crm.dim_customer AS dim
USING (
  WITH changed AS (
    SELECT e.*, d.customer_id AS known_id
    FROM crm.customer_extract AS e
    LEFT JOIN crm.dim_customer AS d ON d.customer_id = e.customer_id AND d.valid_to IS NULL
    WHERE d.customer_id IS NULL
       OR e.name IS DISTINCT FROM d.name
       OR e.city IS DISTINCT FROM d.city
  )
  SELECT known_id AS merge_key, * FROM changed WHERE known_id IS NOT NULL
  UNION ALL
  SELECT NULL AS merge_key, * FROM changed
) AS src
ON dim.customer_id = src.merge_key AND dim.valid_to IS NULL
WHEN MATCHED THEN
  UPDATE SET dim.valid_to = src.extracted_on
WHEN NOT MATCHED THEN
  INSERT (customer_id, name, city, valid_from, valid_to)
  VALUES (src.customer_id, src.name, src.city, src.extracted_on, NULL);
