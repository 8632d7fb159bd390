import type { Dataset } from '../api/types';
import { plainName } from '../lib/names';
import { useRoute } from '../lib/router';
import { Card } from '../ui/Card';
import { CopyButton } from '../ui/CopyButton';
import { Note } from '../ui/States';
import { Tabs } from '../ui/Tabs';
import { engines, snippetsFor } from './snippets';

export function ConnectTab({ table }: { table: Dataset }) {
  const { query, linkWith } = useRoute();
  const engine = engines.find((name) => name.toLowerCase() === query.engine) ?? engines[0];
  return (
    <>
      <div className="row">
        <Tabs
          className="segments"
          label="Engine"
          tabs={engines.map((name) => ({
            label: name,
            href: linkWith({ engine: name.toLowerCase() }),
            current: name === engine,
          }))}
        />
        <p className="muted">
          Replace NAME and SECRET with a credential from <code>tarn principal create</code>.
        </p>
      </div>
      {table.Format === 'delta' && (
        <Note tone="info">
          This is a Delta table, which a Delta reader opens at <code>{table.Location}</code>. The
          catalog below serves it only if it also keeps Iceberg metadata.
        </Note>
      )}
      {engine === 'Trino' && (
        <Note tone="info">
          Tarn is not tested with Trino, which uses the same REST client as Spark.
        </Note>
      )}
      {snippetsFor(engine, location.origin, plainName(table.Name)).map(({ title, code }) => (
        <Card key={title} title={title} actions={<CopyButton text={code} />}>
          <pre>{code}</pre>
        </Card>
      ))}
    </>
  );
}
