#include "tarn/cli/showcase.h"

#include <fmt/format.h>

namespace tarn::cli {
namespace {

// Target sizes are scaled down with the tables.
constexpr const char* kShowcaseTables = R"(
  CREATE DATABASE demo.web WITH DBPROPERTIES ('tarn.owner' = 'growth');
  CREATE DATABASE demo.sales WITH DBPROPERTIES ('tarn.owner' = 'checkout');
  CREATE DATABASE demo.finance WITH DBPROPERTIES ('tarn.owner' = 'finance', 'tarn.sensitivity' = 'confidential');

  CREATE TABLE demo.web.clicks (id bigint, ts timestamp, region string, page string) PARTITIONED BY (day(ts), region)
    TBLPROPERTIES ('write.target-file-size-bytes' = '262144');
  CREATE TABLE demo.web.searches (id bigint, query string) USING delta;
  CREATE TABLE demo.web.access_log TBLPROPERTIES ('tarn.tiering' = 'managed', 'tarn.tiering.infrequent-after' = '1s',
      'write.target-file-size-bytes' = '1048576')
    AS SELECT i AS id, md5(i::varchar) AS request FROM range(200000) t(i);
  CREATE TABLE demo.finance.ledger_archive TBLPROPERTIES ('tarn.tiering' = 'managed',
      'tarn.tiering.infrequent-after' = '1s', 'tarn.tiering.archive-after' = '2s', 'write.target-file-size-bytes' = '1048576')
    AS SELECT i AS entry, md5(i::varchar) AS reference, (hash(i) % 1000000 / 100)::decimal(18,2) AS amount FROM range(300000) t(i);
  CREATE TABLE demo.finance.rates AS
    SELECT DATE '2026-01-01' + i::int AS day, (1 + hash(i) % 200 / 1000)::decimal(9,4) AS rate FROM range(365) t(i);

  CREATE TABLE demo.sales.customers TBLPROPERTIES ('tarn.sensitivity' = 'pii', 'write.target-file-size-bytes' = '65536') AS
    SELECT i AS id, 'customer-' || i || '@example.com' AS email, i % 3 = 0 AS subscribed FROM range(20000) t(i);
  DELETE FROM demo.sales.customers WHERE id % 7 = 0;
  UPDATE demo.sales.customers SET subscribed = false WHERE id % 30 = 0;

  CREATE TABLE demo.sales.orders PARTITIONED BY (month(placed)) TBLPROPERTIES ('write.target-file-size-bytes' = '65536') AS
    SELECT i::int AS id, TIMESTAMP '2026-01-01' + to_minutes(i * 5) AS placed,
           (hash(i) % 20000 / 100)::decimal(9,2) AS total, 'web' AS source FROM range(50000) t(i);
  ALTER TABLE demo.sales.orders CREATE TAG launch;
  ALTER TABLE demo.sales.orders ADD COLUMN coupon string;
  ALTER TABLE demo.sales.orders RENAME COLUMN source TO channel;
  ALTER TABLE demo.sales.orders ALTER COLUMN id TYPE bigint;
  INSERT INTO demo.sales.orders SELECT i, TIMESTAMP '2026-07-01' + to_minutes(i - 50000), 25, 'app', 'SUMMER'
    FROM range(50000, 56000) t(i);
  ALTER TABLE demo.sales.orders CREATE BRANCH audit;
  DELETE FROM demo.sales."orders@audit" WHERE total < 1)";

// Commits differ in size, and each region writes at a rate of its own.
constexpr const char* kShowcaseCommit = R"(
  INSERT INTO demo.web.clicks
  SELECT {0} * 100000 + i, TIMESTAMP '2026-03-01' + to_hours({0} * 4 + i % 24), region, '/item/' || hash(i) % 500
  FROM range(1000 * (1 + {0} % 9) * (1 + {0} % 7)) t(i), (VALUES ('us', 1), ('eu', 2), ('apac', 3), ('latam', 5)) r(region, every)
  WHERE {0} % every = 0 AND i % every = 0;
  INSERT INTO demo.web.searches SELECT {0} * 100 + i, 'item ' || hash(i) % 500 FROM range(100) t(i) WHERE {0} % 4 = 0)";

}  // namespace

std::vector<std::string> ShowcaseScripts() {
  std::vector<std::string> scripts = {kShowcaseTables};
  for (int commit = 0; commit < 40; ++commit)
    scripts.push_back(fmt::format(kShowcaseCommit, commit));
  return scripts;
}

}  // namespace tarn::cli
