import { useQuery } from '@tanstack/react-query';
import { send } from '../api/client';
import type { Finding, Reply } from '../api/types';
import { bytes, count, money, plural, sentence } from '../lib/format';
import { Stat, Stats } from '../ui/Card';
import { Confirm } from '../ui/Confirm';
import { DataTable } from '../ui/DataTable';
import { Loaded, Note } from '../ui/States';
import { outcomeOf, type Run } from './Runs';

export type Action = NonNullable<Finding['Action']>;
type Compaction = Reply<'/datasets/{id}/optimize', 'post'>;
type Vacuum = Reply<'/datasets/{id}/vacuum', 'post'>;
type Outcome = Compaction | Vacuum | Run | Reply<'/datasets/{id}/maintenance/resume', 'post'>;

async function perform(action: Action, extra?: { DryRun: true }): Promise<Outcome> {
  const body = JSON.stringify({ ...action.Body, ...extra });
  const headers = { 'Content-Type': 'application/json' };
  const response = await send(
    new Request(`/api/v1${action.Path}`, { method: action.Method, headers, body }),
  );
  return (await response.json()) as Outcome;
}

function announce(outcome: Outcome): string {
  if ('Status' in outcome) return outcomeOf(outcome);
  if ('Paused' in outcome) {
    return outcome.Paused ? 'Maintenance is still paused for all tables' : 'Maintenance resumed';
  }
  if ('Groups' in outcome) {
    if (outcome.FilesIn > 0)
      return `Rewrote ${plural(outcome.FilesIn, 'file')} into ${count(outcome.FilesOut)}`;
    return outcome.MetadataRewrite ? "Rewrote the table's metadata" : 'No file needed rewriting';
  }
  const deleted = plural(outcome.FilesDeleted, 'file');
  return `Expired ${plural(outcome.SnapshotsExpired, 'snapshot')} and deleted ${deleted}`;
}

function CompactionPreview({ plan }: { plan: Compaction }) {
  const shown = plan.Groups.slice(0, 100);
  return (
    <>
      <Stats>
        <Stat label="Files to rewrite" value={count(plan.FilesIn)} />
        <Stat label="Data to rewrite" value={bytes(plan.BytesIn)} />
        <Stat label="Strategy" value={plan.Strategy} />
      </Stats>
      {shown.length > 0 && (
        <DataTable
          label="Groups of files"
          rows={shown}
          columns={[
            {
              header: 'Partition',
              className: 'wrap',
              cell: (group) => group.Partition || 'Whole table',
            },
            { header: 'Why', cell: (group) => sentence(group.Reason) },
            { header: 'Files', numeric: true, cell: (group) => count(group.Files) },
            { header: 'Size', numeric: true, cell: (group) => bytes(group.Bytes) },
          ]}
        />
      )}
      {plan.Groups.length > shown.length && (
        <p className="muted">And {plural(plan.Groups.length - shown.length, 'more group')}.</p>
      )}
      {plan.MetadataRewrite && <Note tone="info">{sentence(plan.MetadataRewrite)}</Note>}
      {plan.ColdFilesIncluded > 0 && (
        <Note tone="warn">
          It returns {bytes(plan.ColdBytesIncluded)} to the Frequent tier, which adds{' '}
          {money(plan.AddedMonthlyCost)} a month and costs{' '}
          {money(plan.RetrievalCost + plan.EarlyDeletionCost)} once.
        </Note>
      )}
      {plan.ColdFilesSkipped > 0 && (
        <Note tone="info">
          It leaves {plural(plan.ColdFilesSkipped, 'cold file')} alone, since reading would return{' '}
          {bytes(plan.ColdBytesSkipped)} to the Frequent tier.
        </Note>
      )}
    </>
  );
}

function VacuumPreview({ plan }: { plan: Vacuum }) {
  return (
    <>
      <Stats>
        <Stat label="Snapshots to expire" value={count(plan.SnapshotsExpired)} />
        <Stat
          label="Files to delete"
          value={count(plan.FilesDeleted)}
          note={plural(plan.OrphansDeleted, 'orphan')}
        />
        <Stat label="Space freed" value={bytes(plan.BytesDeleted)} />
      </Stats>
      {plan.Refs.length > 0 && (
        <Note tone="warn">These branches and tags expire too: {plan.Refs.join(', ')}.</Note>
      )}
    </>
  );
}

/** Previews a finding's remedy, by a dry run where there is one, and then applies it. */
export function Remedy({
  name,
  action,
  onClose,
}: {
  name: string;
  action: Action;
  onClose: () => void;
}) {
  const preview = useQuery({
    queryKey: ['dry run', action],
    queryFn: () => perform(action, { DryRun: true }),
    // Once for each opening: the figures must not change under the person who is reading them.
    enabled: action.HasDryRun,
    staleTime: 'static',
    refetchInterval: false,
    gcTime: 0,
  });
  return (
    <Confirm
      title={`${action.Label}: ${name}`}
      verb={action.Label}
      disabled={action.HasDryRun && !preview.isSuccess}
      change={async () => announce(await perform(action))}
      onClose={onClose}
    >
      <p>{sentence(action.Effect)}</p>
      {action.HasDryRun && (
        <Loaded query={preview}>
          {(plan) => (
            <>
              {'Groups' in plan && <CompactionPreview plan={plan} />}
              {'OrphansDeleted' in plan && <VacuumPreview plan={plan} />}
              <p className="muted">This is a dry run. Nothing has changed yet.</p>
            </>
          )}
        </Loaded>
      )}
    </Confirm>
  );
}
