import { keepPreviousData } from '@tanstack/react-query';
import { useState } from 'react';
import { useAccess } from '../api/access';
import { api } from '../api/client';
import { runSql } from '../api/sql';
import type { Dataset, Reply, Snapshot } from '../api/types';
import { count, plural, title } from '../lib/format';
import { quotePath, spellPath } from '../lib/names';
import { href, tableHref } from '../lib/router';
import { Badge } from '../ui/Badge';
import { Card, Facts } from '../ui/Card';
import { Confirm } from '../ui/Confirm';
import { Icon } from '../ui/Icon';
import { Pager, usePage } from '../ui/Pager';
import { Empty, Loaded, Note } from '../ui/States';
import { Timestamp } from '../ui/Time';

type Ref = Reply<'/datasets/{id}/snapshots'>['Refs'][number];

const changes = [
  ['added-records', '+', 'row'],
  ['deleted-records', '−', 'row'],
  ['added-data-files', '+', 'file'],
  ['deleted-data-files', '−', 'file'],
  ['added-delete-files', '+', 'delete file'],
] as const;

function summarize({ Summary }: Snapshot): string {
  return changes
    .filter(([key]) => Number(Summary[key]) > 0)
    .map(([key, sign, noun]) => sign + plural(Number(Summary[key]), noun))
    .join(', ');
}

function queryAt(name: string, id: string): string {
  const sql = `SELECT * FROM ${spellPath(name)} FOR VERSION AS OF ${id} LIMIT 100`;
  return href(['playground'], { sql });
}

function RefBadge({ of }: { of: Ref }) {
  return (
    <Badge tone={of.Type === 'tag' ? 'plain' : 'info'}>
      <Icon name={of.Type === 'tag' ? 'tag' : 'branch'} />
      <span className="unseen">{of.Type} </span>
      {of.Name}
    </Badge>
  );
}

function Entry(props: { name: string; snapshot: Snapshot; refs: Ref[]; onRollBack?: () => void }) {
  const { name, snapshot, refs, onRollBack } = props;
  const [open, setOpen] = useState(false);
  const summary = Object.entries(snapshot.Summary as Record<string, string>);
  return (
    <li className={snapshot.IsCurrent ? 'current' : snapshot.IsOnMain ? undefined : 'aside'}>
      <div className="row">
        <strong>{title(snapshot.Operation)}</strong>
        <code className="muted">{snapshot.Id}</code>
        {snapshot.IsCurrent && <Badge tone="good">Current</Badge>}
        {!snapshot.IsOnMain && <Badge>Not on main</Badge>}
        {refs.map((ref) => (
          <RefBadge key={ref.Name} of={ref} />
        ))}
        <span className="grow" />
        <span className="muted">
          <Timestamp time={snapshot.Time} />
        </span>
      </div>
      <div className="row links">
        <span className="muted grow">{summarize(snapshot)}</span>
        {onRollBack && (
          <button className="link" onClick={onRollBack}>
            Roll back…
          </button>
        )}
        <a href={queryAt(name, snapshot.Id)}>Query</a>
        <a href={tableHref(name, 'schema', { from: snapshot.Id })}>Compare schema</a>
        <button className="link" aria-expanded={open} onClick={() => setOpen(!open)}>
          Details
        </button>
      </div>
      {open && (
        <div className="card mono">
          <Facts of={[['parent', snapshot.ParentId ?? 'none'], ...summary]} />
        </div>
      )}
    </li>
  );
}

function RollBack({ name, to, onClose }: { name: string; to: Snapshot; onClose: () => void }) {
  const rows = Number(to.Summary['total-records']);
  return (
    <Confirm
      danger
      title={`Roll back ${name}`}
      verb="Roll back"
      onClose={onClose}
      change={async () => {
        await runSql(
          `RESTORE TABLE ${quotePath(name)} TO VERSION AS OF ${BigInt(to.Id).toString()}`,
        );
        return `Rolled back to snapshot ${to.Id}`;
      }}
    >
      <p>
        Every reader will see the table as it was in snapshot <code>{to.Id}</code>, of{' '}
        <Timestamp time={to.Time} />
        {rows >= 0 && `, whose data files hold ${plural(rows, 'row')}`}.
      </p>
      {!to.IsOnMain && (
        <Note tone="warn">
          This snapshot is not in the history of main, so its changes will be published there.
        </Note>
      )}
      <p className="muted">
        Later snapshots stay until retention expires them, so you can return to one. A pipeline
        whose records are undone pauses, and asks where to go on.
      </p>
    </Confirm>
  );
}

export function SnapshotsTab({ table: { Name: name } }: { table: Dataset }) {
  const manages = useAccess().can('MANAGE', name);
  const [target, setTarget] = useState<Snapshot>();
  const page = usePage(25);
  const history = api.useQuery(
    'get',
    '/api/v1/datasets/{id}/snapshots',
    { params: { path: { id: name }, query: { offset: page.offset, limit: page.limit } } },
    { placeholderData: keepPreviousData },
  );
  return (
    <Loaded query={history}>
      {({ Snapshots, Refs, Total }) => (
        <div className="columns with-aside">
          <Card title="Timeline" note={plural(Total, 'snapshot')}>
            {Total === 0 && (
              <Empty icon="branch" title="No snapshots yet">
                Each write adds one.
              </Empty>
            )}
            <ol className="timeline">
              {Snapshots.map((snapshot) => (
                <Entry
                  key={snapshot.Id}
                  name={name}
                  snapshot={snapshot}
                  refs={Refs.filter((ref) => ref.SnapshotId === snapshot.Id)}
                  onRollBack={
                    manages && !snapshot.IsCurrent ? () => setTarget(snapshot) : undefined
                  }
                />
              ))}
            </ol>
            <Pager page={page} total={Total} />
          </Card>
          <Card title="Branches and tags" note={count(Refs.length)}>
            {Refs.length === 0 && <Empty title="None yet" />}
            <ul className="items">
              {Refs.map((ref) => (
                <li key={ref.Name}>
                  <span className="grow">
                    <RefBadge of={ref} />
                  </span>
                  <a
                    className="mono"
                    href={queryAt(name, ref.SnapshotId)}
                    title="Query this snapshot"
                  >
                    {ref.SnapshotId}
                  </a>
                </li>
              ))}
            </ul>
          </Card>
          {target && <RollBack name={name} to={target} onClose={() => setTarget(undefined)} />}
        </div>
      )}
    </Loaded>
  );
}
