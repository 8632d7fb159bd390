import { api } from '../api/client';
import type { Reply } from '../api/types';
import { timestamp, title } from '../lib/format';
import { navigate, useRoute } from '../lib/router';
import { Badge, type Tone } from '../ui/Badge';
import { Card } from '../ui/Card';
import { DataTable } from '../ui/DataTable';
import { Choice } from '../ui/Field';
import { Empty, Loaded } from '../ui/States';

type Version = Reply<'/datasets/{id}/schemas'>['Schemas'][number];

const tones: Partial<Record<string, Tone>> = { added: 'good', dropped: 'bad', retyped: 'warn' };

/** `versions` has the newest first. */
export function SchemaDiff({ name, versions }: { name: string; versions: Version[] }) {
  const { query, linkWith } = useRoute();
  const previous = versions.find((version) => !version.IsCurrent && version.FirstSnapshotId);
  const ends = {
    from: query.from ?? previous?.FirstSnapshotId ?? 'current',
    to: query.to ?? 'current',
  };
  const path = { id: name };
  const recent = api.useQuery('get', '/api/v1/datasets/{id}/snapshots', {
    params: { path, query: { limit: 200 } },
  });
  const diff = api.useQuery('get', '/api/v1/datasets/{id}/schemas/diff', {
    params: { path, query: ends },
  });

  // The recent snapshots, the first of each version however old, and any that the link names.
  const labels = new Map([['current', 'Current schema']]);
  for (const { Id, Time } of recent.data?.Snapshots ?? [])
    labels.set(Id, `${timestamp(Time)} · ${Id}`);
  for (const { FirstSnapshotId: id, Version } of versions) {
    if (id) labels.set(id, `First of version ${Version} · ${id}`);
  }
  for (const id of Object.values(ends)) labels.set(id, labels.get(id) ?? id);

  const picker = (end: keyof typeof ends) => (
    <Choice
      label={title(end)}
      options={[...labels]}
      value={ends[end]}
      onChange={(event) => navigate(linkWith({ [end]: event.target.value }))}
    />
  );
  return (
    <Card title="Changes" note="Between two snapshots">
      <div className="fields padded">
        {picker('from')}
        {picker('to')}
      </div>
      <Loaded query={diff}>
        {({ Changes }) => (
          <DataTable
            label="Schema changes"
            rows={Changes}
            empty={<Empty icon="check" title="The two schemas are the same" />}
            columns={[
              {
                header: 'Change',
                cell: ({ Kind }) => <Badge tone={tones[Kind] ?? 'info'}>{title(Kind)}</Badge>,
              },
              { header: 'Column', cell: (change) => change.Column },
              {
                header: 'Before',
                className: 'wrap',
                cell: (change) => <code>{change.Before}</code>,
              },
              { header: 'After', className: 'wrap', cell: (change) => <code>{change.After}</code> },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
