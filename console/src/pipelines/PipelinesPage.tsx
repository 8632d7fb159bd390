import { api } from '../api/client';
import type { Pipeline } from '../api/types';
import { count, plural } from '../lib/format';
import { href, navigate, useRoute, useTitle } from '../lib/router';
import { Status } from '../ui/Badge';
import { Stat, Stats } from '../ui/Card';
import { DataTable } from '../ui/DataTable';
import { Pager, usePage } from '../ui/Pager';
import { Prose } from '../ui/Prose';
import { SearchBox } from '../ui/SearchBox';
import { Empty, Loaded } from '../ui/States';
import { Ago } from '../ui/Time';
import { Alerts } from './Alerts';
import { PauseResume } from './PauseResume';
import { faultOf, freshness, refetchInterval, specText, throughput } from './status';

function flowOf(pipeline: Pipeline): string {
  const source = specText(pipeline, 'Topic') || specText(pipeline, 'TopicPattern');
  return `${source} → ${specText(pipeline, 'Table')}`;
}

function Totals({ pipelines }: { pipelines: Pipeline[] }) {
  const sum = (of: (pipeline: Pipeline) => number) =>
    pipelines.reduce((total, pipeline) => total + of(pipeline), 0);
  const unknown = sum((pipeline) => Number(pipeline.Lag == null));
  return (
    <Stats>
      <Stat
        label="Pipelines"
        value={count(pipelines.length)}
        note={plural(
          sum((pipeline) => pipeline.Topics.length),
          'topic',
        )}
      />
      <Stat
        label="Need attention"
        value={count(sum((pipeline) => Number(faultOf(pipeline) !== undefined)))}
        note={`${count(sum((pipeline) => Number(pipeline.Paused)))} paused on request`}
      />
      <Stat
        label="Lag"
        value={count(unknown === pipelines.length ? null : sum((pipeline) => pipeline.Lag ?? 0))}
        note={
          unknown > 0 ? `Unknown for ${plural(unknown, 'pipeline')}` : 'Records not yet committed'
        }
      />
      <Stat
        label="Throughput"
        value={throughput(sum((pipeline) => pipeline.RecordsPerSecond))}
        note="Records committed"
      />
    </Stats>
  );
}

function List({ pipelines }: { pipelines: Pipeline[] }) {
  const { query, linkWith } = useRoute();
  const page = usePage(50);
  const search = query.search ?? '';
  const matching = pipelines.filter((pipeline) =>
    `${pipeline.Name} ${flowOf(pipeline)}`.toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <div className="card">
      <header>
        <SearchBox
          label="Search name, topic or table"
          value={search}
          onChange={(text) => navigate(linkWith({ search: text, page: null }), { replace: true })}
        />
      </header>
      <DataTable
        label="Pipelines"
        rows={matching.slice(page.offset, page.offset + page.limit)}
        rowKey={(pipeline) => pipeline.Name}
        empty={<Empty icon="search" title="No pipeline matches" />}
        columns={[
          {
            header: 'Pipeline',
            cell: (pipeline) => (
              <>
                <a href={href(['pipelines', pipeline.Name])}>
                  <strong>{pipeline.Name}</strong>
                </a>
                <span className="clip muted" title={flowOf(pipeline)}>
                  {flowOf(pipeline)}
                </span>
              </>
            ),
          },
          { header: 'State', cell: (pipeline) => <Status of={pipeline.State} /> },
          {
            header: 'Error',
            className: 'rest',
            cell: (pipeline) => (
              <span className="problem" title={faultOf(pipeline)}>
                <Prose text={faultOf(pipeline)} />
              </span>
            ),
          },
          { header: 'Lag', numeric: true, cell: (pipeline) => count(pipeline.Lag) },
          {
            header: 'Freshness',
            numeric: true,
            cell: (pipeline) => freshness(pipeline.FreshnessSeconds),
          },
          {
            header: 'Throughput',
            numeric: true,
            cell: (pipeline) => throughput(pipeline.RecordsPerSecond),
          },
          {
            header: 'Last commit',
            numeric: true,
            cell: (pipeline) => <Ago time={pipeline.LastCommitTime} />,
          },
          {
            header: <span className="unseen">Actions</span>,
            cell: (pipeline) => (
              <div className="row">
                <PauseResume pipeline={pipeline} />
              </div>
            ),
          },
        ]}
      />
      <Pager page={page} total={matching.length} />
    </div>
  );
}

export function PipelinesPage() {
  useTitle('Pipelines');
  const query = api.useQuery('get', '/api/v1/pipelines', {}, { refetchInterval });
  return (
    <div className="page">
      <h1>Pipelines</h1>
      <Loaded query={query}>
        {({ Pipelines }) =>
          Pipelines.length === 0 ? (
            <div className="card">
              <Empty icon="branch" title="No pipelines">
                A pipeline takes a Kafka topic into a table, exactly once. An administrator declares
                one with <code>tarn pipeline create</code>, and you see those whose tables you may
                read.
              </Empty>
            </div>
          ) : (
            <>
              <Totals pipelines={Pipelines} />
              <Alerts />
              <List pipelines={Pipelines} />
            </>
          )
        }
      </Loaded>
    </div>
  );
}
