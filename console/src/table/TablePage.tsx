import type { ComponentType } from 'react';
import { useAccess, type Privilege } from '../api/access';
import { api, onTable } from '../api/client';
import type { Dataset } from '../api/types';
import { title } from '../lib/format';
import { spellPath, splitName } from '../lib/names';
import { href, tableHref, useTitle } from '../lib/router';
import { Badge } from '../ui/Badge';
import { Icon } from '../ui/Icon';
import { Empty, Loaded } from '../ui/States';
import { Tabs } from '../ui/Tabs';
import { AuditTab } from './AuditTab';
import { ConnectTab } from './ConnectTab';
import { FilesTab } from './FilesTab';
import { GrantsTab } from './GrantsTab';
import { HealthTab } from './HealthTab';
import { OptimizersTab } from './OptimizersTab';
import { PartitionsTab } from './PartitionsTab';
import { PropertiesTab } from './PropertiesTab';
import { SchemaTab } from './SchemaTab';
import { SnapshotsTab } from './SnapshotsTab';
import { TiersTab } from './TiersTab';
import { UploadsTab } from './UploadsTab';
import './table.css';

const tabs: { id: string; View: ComponentType<{ table: Dataset }>; needs?: Privilege }[] = [
  { id: 'health', View: HealthTab, needs: 'SELECT' },
  { id: 'partitions', View: PartitionsTab, needs: 'SELECT' },
  { id: 'files', View: FilesTab, needs: 'SELECT' },
  { id: 'tiers', View: TiersTab, needs: 'SELECT' },
  { id: 'snapshots', View: SnapshotsTab, needs: 'SELECT' },
  { id: 'schema', View: SchemaTab, needs: 'SELECT' },
  { id: 'uploads', View: UploadsTab },
  { id: 'optimizers', View: OptimizersTab, needs: 'SELECT' },
  { id: 'properties', View: PropertiesTab },
  { id: 'grants', View: GrantsTab, needs: 'SELECT' },
  { id: 'audit', View: AuditTab, needs: 'MANAGE' },
  { id: 'connect', View: ConnectTab },
];

function Table({ table, tab }: { table: Dataset; tab?: string }) {
  const { can } = useAccess();
  const [namespace, name] = splitName(table.Name);
  const allowed = tabs.filter(({ needs }) => !needs || can(needs, table.Name));
  const current = tab ? allowed.find(({ id }) => id === tab) : allowed[0];
  const sql = `SELECT * FROM ${spellPath(table.Name)} LIMIT 100`;
  return (
    <>
      <header className="row">
        <h1>
          <a className="muted" href={href([], { namespace })}>
            {namespace}
          </a>
          <span className="muted">.</span>
          {name}
        </h1>
        {table.Format && <Badge>{title(table.Format)}</Badge>}
        {table.Owner && <Badge>Owner: {table.Owner}</Badge>}
        {table.Sensitivity && <Badge>Sensitivity: {table.Sensitivity}</Badge>}
        <span className="grow" />
        {can('SELECT', table.Name) && (
          <a className="button" href={href(['playground'], { sql })}>
            <Icon name="play" />
            Query
          </a>
        )}
      </header>
      <Tabs
        label="Table"
        tabs={allowed.map(({ id }) => ({
          label: title(id),
          href: tableHref(table.Name, id),
          current: id === current?.id,
        }))}
      />
      {current ? (
        <current.View table={table} />
      ) : (
        <Empty icon="info" title="This tab is not available">
          It does not exist, or it needs a privilege that you lack on this table.
        </Empty>
      )}
    </>
  );
}

export function TablePage({ id, tab }: { id: string; tab?: string }) {
  const dataset = api.useQuery('get', '/api/v1/datasets/{id}', onTable(id));
  useTitle(dataset.data?.Name ?? id);
  return (
    <div className="page table-page">
      {dataset.isLoadingError && <h1>{id}</h1>}
      <Loaded query={dataset}>{(table) => <Table table={table} tab={tab} />}</Loaded>
    </div>
  );
}
