import { useQuery } from '@tanstack/react-query';
import { useAccess } from '../api/access';
import { api, bodyOf, client } from '../api/client';
import { runSql } from '../api/sql';
import type { Pipeline } from '../api/types';
import { count, plural, sentence } from '../lib/format';
import { quotePath, spellPath } from '../lib/names';
import { href, useRoute } from '../lib/router';
import { Card } from '../ui/Card';
import { ConfirmButton } from '../ui/Confirm';
import { DataTable } from '../ui/DataTable';
import { Check } from '../ui/Field';
import { Empty, Loaded } from '../ui/States';
import { Tabs } from '../ui/Tabs';
import { refetchInterval, specText } from './status';

function Latest({ table, topic, total }: { table: string; topic: string; total: number }) {
  // Several topics can share one dead-letter table.
  const where = `WHERE kafka.topic = '${topic.replaceAll("'", "''")}'`;
  const letters = useQuery({
    queryKey: ['dead letters', table, topic, total],
    queryFn: () =>
      runSql(`SELECT reason, kafka.partition, kafka.offset, strftime(kafka.timestamp, '%Y-%m-%d %H:%M:%S'),
                     left(coalesce(try(decode(value_bytes)), value_bytes::varchar), 200)
              FROM ${quotePath(table)} ${where} ORDER BY kafka.timestamp DESC, kafka.offset DESC LIMIT 10`),
    // A read keeps files in the Frequent tier, so it is repeated only when the count changes.
    refetchInterval: false,
    refetchOnWindowFocus: false,
  });
  return (
    <Loaded query={letters}>
      {(rows) => (
        <>
          <DataTable
            label="Latest dead letters"
            rows={rows}
            columns={[
              {
                header: 'Reason and value',
                className: 'wrap',
                cell: (row) => (
                  <>
                    <p>{sentence(row[0] ?? '')}</p>
                    <code className="muted">{row[4]}</code>
                  </>
                ),
              },
              { header: 'Partition', numeric: true, cell: (row) => row[1] },
              { header: 'Offset', numeric: true, cell: (row) => row[2] },
              { header: 'Time (UTC)', numeric: true, cell: (row) => row[3] },
            ]}
          />
          <div className="pager">
            <a href={href(['playground'], { sql: `SELECT * FROM ${spellPath(table)} ${where}` })}>
              Query all in {table}
            </a>
          </div>
        </>
      )}
    </Loaded>
  );
}

function Replay({ pipeline }: { pipeline: Pipeline }) {
  const replay = async (form: FormData) => {
    const { Replayed, Remaining } = await bodyOf(
      client.POST('/api/v1/pipelines/{name}/replay', {
        params: { path: { name: pipeline.Name } },
        body: { Force: form.has('Force') },
      }),
    );
    return `Replayed ${plural(Replayed, 'record')}, and left ${count(Remaining)}`;
  };
  return (
    <ConfirmButton label="Replay…" title="Replay the dead letters" verb="Replay" change={replay}>
      <p>They are decoded again, and those that now work move to the pipeline's table.</p>
      {['upsert', 'debezium'].includes(specText(pipeline, 'Mode')) && (
        <Check
          name="Force"
          required
          label="I accept that a replayed change replaces any later change of its key"
        />
      )}
    </ConfirmButton>
  );
}

/** Shows the letters of `topic`, or those of another if it has none. */
export function DeadLetters({ pipeline, topic }: { pipeline: Pipeline; topic?: string }) {
  const { can } = useAccess();
  const { linkWith } = useRoute();
  const query = api.useQuery(
    'get',
    '/api/v1/pipelines/{name}/dead-letters',
    { params: { path: { name: pipeline.Name } } },
    { refetchInterval },
  );
  const tables = query.data?.Tables.filter(({ Count }) => Count > 0) ?? [];
  const shown = tables.find(({ Topic }) => Topic === topic) ?? tables[0];
  return (
    <Card
      title="Dead letters"
      note={shown && `${plural(shown.Count, 'record')} from ${shown.Topic}`}
      actions={
        shown && can('MANAGE', specText(pipeline, 'Table')) && <Replay pipeline={pipeline} />
      }
    >
      {tables.length > 1 && (
        <Tabs
          label="Topics with dead letters"
          tabs={tables.map(({ Topic }) => ({
            label: Topic,
            href: linkWith({ topic: Topic }),
            current: Topic === shown?.Topic,
          }))}
        />
      )}
      <Loaded query={query}>
        {() => {
          if (!shown) return <Empty icon="check" title="No dead letters" />;
          if (shown.MayRead)
            return <Latest table={shown.Table} topic={shown.Topic} total={shown.Count} />;
          return <Empty title="You may not read them">That takes SELECT on {shown.Table}.</Empty>;
        }}
      </Loaded>
    </Card>
  );
}
