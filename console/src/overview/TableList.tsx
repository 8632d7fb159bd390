import type { Overview } from '../api/types';
import { bytes, count, money, none, plural, sentence } from '../lib/format';
import { splitName } from '../lib/names';
import { tableHref } from '../lib/router';
import { Badge } from '../ui/Badge';
import { Meter, TierBar } from '../ui/Bars';
import { DataTable } from '../ui/DataTable';
import { Ago } from '../ui/Time';

type Table = Overview['Tables'][number];

function Name({ table }: { table: Table }) {
  const [namespace, name] = splitName(table.Name);
  const labels = [table.Owner, table.Sensitivity, table.Format === 'delta' && 'Delta'];
  return (
    <>
      <a className="clip table-name" href={tableHref(table.Name)} title={table.Name}>
        <span className="muted">{namespace}.</span>
        <strong>{name}</strong>
      </a>
      <small className="clip muted">{labels.filter(Boolean).join(' · ') || 'No owner'}</small>
    </>
  );
}

function Attention({ table: { Warnings, Notes, TopFinding } }: { table: Table }) {
  if (Warnings + Notes === 0) return <Badge tone="good">Healthy</Badge>;
  return (
    <>
      {Warnings > 0 && <Badge tone="warn">{plural(Warnings, 'warning')}</Badge>}{' '}
      {Notes > 0 && <Badge tone="info">{plural(Notes, 'note')}</Badge>}
      <small className="clip muted finding" title={TopFinding ?? undefined}>
        {sentence(TopFinding ?? '')}
      </small>
    </>
  );
}

export function TableList({ tables, sort }: { tables: Table[]; sort: string }) {
  return (
    <DataTable
      label="Tables"
      rows={tables}
      rowKey={(table) => table.Name}
      sortedBy={sort}
      columns={[
        { header: 'Table', sort: 'name', ascending: true, cell: (table) => <Name table={table} /> },
        {
          header: 'Attention',
          sort: 'attention',
          className: 'rest',
          cell: (table) => <Attention table={table} />,
        },
        {
          header: 'Small files',
          sort: 'small-files',
          cell: ({ DataFiles, SmallFiles, SmallFileShare, Warnings, Notes }) =>
            DataFiles === 0 ? (
              <span className="muted">{none}</span>
            ) : (
              <>
                <Meter
                  share={SmallFileShare}
                  warn={Warnings + Notes > 0 && SmallFileShare >= 0.5}
                />
                <small className="clip muted">
                  {count(SmallFiles)} of {count(DataFiles)}
                </small>
              </>
            ),
        },
        {
          header: 'Last write',
          sort: 'freshness',
          cell: (table) => <Ago time={table.LastWriteTime} />,
        },
        { header: 'Rows', numeric: true, cell: (table) => count(table.Rows) },
        { header: 'Size', sort: 'bytes', numeric: true, cell: (table) => bytes(table.Bytes) },
        { header: 'Tiers', cell: (table) => <TierBar tiers={table.Tiers} /> },
        {
          header: 'Monthly cost',
          sort: 'cost',
          numeric: true,
          cell: (table) => money(table.MonthlyCost),
        },
      ]}
    />
  );
}
