import { keepPreviousData } from '@tanstack/react-query';
import { api } from '../api/client';
import type { Reply } from '../api/types';
import { bytes, count, duration, none, plural, sentence, title } from '../lib/format';
import { navigate, useRoute } from '../lib/router';
import { Status } from '../ui/Badge';
import { Card } from '../ui/Card';
import { DataTable } from '../ui/DataTable';
import { Choice, type Option } from '../ui/Field';
import { OlderPager, useBefore } from '../ui/Pager';
import { Empty, Loaded } from '../ui/States';
import { Timestamp } from '../ui/Time';

export type Run = Reply<'/datasets/{id}/optimizers/runs', 'post'>;

function workOf(run: Run): string {
  const files = `${plural(run.FilesIn, 'file')} (${bytes(run.BytesIn)})`;
  const parts = [
    run.SnapshotsExpired > 0 && `${plural(run.SnapshotsExpired, 'snapshot')} expired`,
    run.FilesIn > 0 && (run.Type === 'compaction' ? `${files} into ${count(run.FilesOut)}` : files),
  ];
  return parts.filter(Boolean).join(', ') || 'nothing to do';
}

/** A sentence on a run that has ended. It throws for a failed one, which the API gives as 200. */
export function outcomeOf(run: Run): string {
  if (run.Status !== 'succeeded') throw new Error(run.Error ?? `The run was ${run.Status}`);
  return `${title(run.Type)}: ${workOf(run)}`;
}

export function Runs({ name }: { name: string }) {
  const { query, linkWith } = useRoute();
  const { type, status } = query;
  const runs = api.useQuery(
    'get',
    '/api/v1/datasets/{id}/optimizers/runs',
    { params: { path: { id: name }, query: { type, status, before: useBefore(), limit: 25 } } },
    { placeholderData: keepPreviousData },
  );
  const filter = (key: string, values: string[]) => (
    <Choice
      bare
      label={title(key)}
      value={query[key] ?? ''}
      options={[['', `Any ${key}`], ...values.map((value): Option => [value, title(value)])]}
      onChange={(event) => navigate(linkWith({ [key]: event.target.value, before: null }))}
    />
  );
  return (
    <Card
      title="Run history"
      actions={
        <>
          {filter('type', ['compaction', 'retention', 'orphan-file-deletion', 'tiering'])}
          {filter('status', ['running', 'succeeded', 'failed', 'cancelled'])}
        </>
      }
    >
      <Loaded query={runs}>
        {({ Runs, NextBefore }) => (
          <>
            <DataTable
              label="Runs"
              rows={Runs}
              empty={<Empty title={type || status ? 'No run matches' : 'No runs yet'} />}
              columns={[
                { header: 'Started', cell: (run) => <Timestamp time={run.StartTime} /> },
                { header: 'Optimizer', cell: (run) => title(run.Type) },
                { header: 'Status', cell: (run) => <Status of={run.Status} /> },
                { header: 'Trigger', cell: (run) => title(run.Trigger) },
                {
                  header: 'Work',
                  cell: (run) => (run.Status === 'succeeded' ? sentence(workOf(run)) : none),
                },
                {
                  header: 'Reason',
                  className: 'wrap',
                  cell: (run) => (
                    <span className={run.Error ? 'problem' : 'muted'}>
                      {sentence(run.Error ?? run.Reason)}
                    </span>
                  ),
                },
                {
                  header: 'Took',
                  numeric: true,
                  cell: ({ StartTime, EndTime }) =>
                    EndTime ? duration((Date.parse(EndTime) - Date.parse(StartTime)) / 1000) : none,
                },
              ]}
            />
            <OlderPager next={NextBefore} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
