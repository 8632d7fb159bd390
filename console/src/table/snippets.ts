import { spell } from '../lib/names';

interface Snippet {
  title: string;
  code: string;
}

export const engines = ['Spark', 'PyIceberg', 'Trino', 'DuckDB'] as const;

/** How an engine reaches `table` through the REST catalog of the server at `origin`. */
export function snippetsFor(
  engine: (typeof engines)[number],
  origin: string,
  table: string,
): Snippet[] {
  const catalog = `${origin}/iceberg`;
  const tokens = `${catalog}/v1/oauth/tokens`;
  const levels = table.split('.');
  // Trino and DuckDB take a nested namespace as one name with dots in it.
  const flat = [levels.slice(0, -1).join('.'), ...levels.slice(-1)].map(spell).join('.');
  const select = (name: string) => ({
    title: 'Query',
    code: `SELECT * FROM tarn.${name} LIMIT 10;`,
  });

  switch (engine) {
    case 'Spark':
      return [
        {
          title: 'spark-defaults.conf',
          code: `spark.jars.packages  org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0,org.apache.iceberg:iceberg-aws-bundle:1.12.0
spark.sql.extensions  org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions
spark.sql.catalog.tarn  org.apache.iceberg.spark.SparkCatalog
spark.sql.catalog.tarn.type  rest
spark.sql.catalog.tarn.uri  ${catalog}
spark.sql.catalog.tarn.oauth2-server-uri  ${tokens}
spark.sql.catalog.tarn.credential  NAME:SECRET
spark.sql.catalog.tarn.header.X-Iceberg-Access-Delegation  vended-credentials
spark.sql.catalog.tarn.rest-catalog-purge  true`,
        },
        select(
          levels
            .map((level) => (spell(level) === level ? level : `\`${level.replaceAll('`', '``')}\``))
            .join('.'),
        ),
      ];
    case 'PyIceberg':
      return [
        {
          title: 'Python',
          code: `from pyiceberg.catalog import load_catalog

catalog = load_catalog("tarn", **{
    "uri": "${catalog}",
    "oauth2-server-uri": "${tokens}",
    "credential": "NAME:SECRET",
})
print(catalog.load_table(${JSON.stringify(table)}).scan(limit=10).to_arrow())`,
        },
      ];
    case 'Trino':
      return [
        {
          title: 'etc/catalog/tarn.properties',
          code: `connector.name=iceberg
iceberg.catalog.type=rest
iceberg.rest-catalog.uri=${catalog}
iceberg.rest-catalog.security=OAUTH2
iceberg.rest-catalog.oauth2.credential=NAME:SECRET
iceberg.rest-catalog.vended-credentials-enabled=true
iceberg.rest-catalog.nested-namespace-enabled=true
fs.native-s3.enabled=true
s3.region=us-east-1`,
        },
        select(flat),
      ];
    case 'DuckDB':
      return [
        {
          title: 'Attach the catalog',
          code: `INSTALL iceberg;
CREATE SECRET (TYPE iceberg, CLIENT_ID 'NAME', CLIENT_SECRET 'SECRET',
               OAUTH2_SERVER_URI '${tokens}');
ATTACH '' AS tarn (TYPE iceberg, ENDPOINT '${catalog}');`,
        },
        select(flat),
      ];
  }
}
