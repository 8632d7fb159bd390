import { keepPreviousData } from '@tanstack/react-query';
import { useAccess } from '../api/access';
import { api } from '../api/client';
import type { Overview } from '../api/types';
import { bytes, count, money, percent, plural, title } from '../lib/format';
import { href, navigate, useRoute, useTitle } from '../lib/router';
import { useSettled } from '../lib/useSettled';
import { Alerts } from '../pipelines/Alerts';
import { Key, TierBar } from '../ui/Bars';
import { Stat, Stats } from '../ui/Card';
import { Choice } from '../ui/Field';
import { Pager, usePage } from '../ui/Pager';
import { SearchBox } from '../ui/SearchBox';
import { Empty, Loaded } from '../ui/States';
import { Namespaces } from './Namespaces';
import { TableList } from './TableList';
import { UploadTargets } from './UploadTargets';
import './overview.css';

function Totals({ totals }: { totals: Overview['Totals'] }) {
  return (
    <Stats>
      <Stat
        label="Tables"
        value={count(totals.Tables)}
        note={plural(totals.DataFiles, 'data file')}
      />
      <Stat
        label="Need attention"
        value={count(totals.NeedAttention)}
        note={`of ${plural(totals.Tables, 'table')}`}
      />
      <Stat
        label="Small files"
        value={percent(totals.SmallFiles / Math.max(totals.DataFiles, 1))}
        note={plural(totals.SmallFiles, 'file')}
      />
      <Stat label="Monthly cost" value={money(totals.MonthlyCost)} note="of storage" />
      <div className="storage">
        <dt>Storage</dt>
        <dd className="row">
          <span className="figure">{bytes(totals.Bytes)}</span>
          <TierBar tiers={totals.Tiers} />
        </dd>
        <dd className="row muted">
          {totals.Tiers.map(({ Tier, Bytes }) => (
            <Key key={Tier} fill={Tier}>{`${title(Tier)} ${bytes(Bytes)}`}</Key>
          ))}
        </dd>
      </div>
    </Stats>
  );
}

function Filters({ overview }: { overview: Overview }) {
  const { query, linkWith } = useRoute();
  const filter = (key: string, label: string, values: string[]) => (
    <Choice
      bare
      label={label}
      value={query[key] ?? ''}
      options={[['', `Any ${key}`], ...new Set([...values, query[key] ?? ''].filter(Boolean))]}
      onChange={(event) => navigate(linkWith({ [key]: event.target.value, page: null }))}
    />
  );
  return (
    <header className="filters">
      <SearchBox
        label="Search name, owner or sensitivity"
        value={query.search ?? ''}
        onChange={(search) => navigate(linkWith({ search, page: null }), { replace: true })}
      />
      {filter('owner', 'Owner', overview.Owners)}
      {filter('sensitivity', 'Sensitivity', overview.Sensitivities)}
      <span className="grow" />
      {overview.Pending > 0 && (
        <span className="muted">Still looking at {plural(overview.Pending, 'table')}…</span>
      )}
    </header>
  );
}

function NoTables({ overview }: { overview: Overview }) {
  const { canCreate } = useAccess();
  if (overview.Pending > 0) return <Empty title="Looking at the tables…" />;
  if (overview.Namespaces.some((namespace) => namespace.Tables > 0)) {
    return (
      <Empty icon="search" title="No table matches">
        <a href={href([])}>Clear the filters</a>
      </Empty>
    );
  }
  return canCreate ? (
    <Empty icon="table" title="No tables yet">
      <a href="#/new">Create a dataset</a>, or write a table from any engine that uses this catalog.
    </Empty>
  ) : (
    <Empty icon="table" title="No table that you may read">
      Ask a table's owner for the SELECT privilege.
    </Empty>
  );
}

export function OverviewPage() {
  const { namespace, search, owner, sensitivity, sort = 'attention' } = useRoute().query;
  useTitle(namespace ?? 'Tables');
  const page = usePage(50);
  const query = { namespace, search: useSettled(search), owner, sensitivity, sort };
  const overview = api.useQuery(
    'get',
    '/api/v1/overview',
    { params: { query: { ...query, offset: page.offset, limit: page.limit } } },
    {
      placeholderData: keepPreviousData,
      refetchInterval: ({ state }) => (state.data?.Pending ? 1000 : 10_000),
    },
  );
  return (
    <div className="overview">
      <Namespaces namespaces={overview.data?.Namespaces ?? []} />
      <div className="page">
        <h1>{namespace ?? 'All tables'}</h1>
        <Loaded query={overview}>
          {(data) => (
            <>
              <Totals totals={data.Totals} />
              <Alerts />
              <div className="card">
                <Filters overview={data} />
                {data.Total === 0 ? (
                  <NoTables overview={data} />
                ) : (
                  <TableList tables={data.Tables} sort={sort} />
                )}
                <Pager page={page} total={data.Total} />
              </div>
            </>
          )}
        </Loaded>
        <UploadTargets />
      </div>
    </div>
  );
}
