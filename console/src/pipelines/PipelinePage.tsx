import { api } from '../api/client';
import type { Pipeline } from '../api/types';
import { count, none, sentence } from '../lib/format';
import { tableHref, useRoute, useTitle } from '../lib/router';
import { Status } from '../ui/Badge';
import { Card, Facts, Stat, Stats } from '../ui/Card';
import { DataTable } from '../ui/DataTable';
import { Prose } from '../ui/Prose';
import { Empty, Loaded, Note } from '../ui/States';
import { Ago } from '../ui/Time';
import { Alerts } from './Alerts';
import { DeadLetters } from './DeadLetters';
import { PauseResume } from './PauseResume';
import { freshness, refetchInterval, specText, throughput } from './status';

type Topic = Pipeline['Topics'][number];

function Topics({ topics }: { topics: Topic[] }) {
  const { linkWith } = useRoute();
  return (
    <Card title="Topics">
      <DataTable
        label="Topics"
        rows={topics}
        empty={<Empty title="No topic matches the pattern yet" />}
        columns={[
          {
            header: 'Topic',
            cell: ({ Topic }) =>
              topics.length > 1 ? <a href={linkWith({ topic: Topic })}>{Topic}</a> : Topic,
          },
          {
            header: 'Table',
            // The first commit creates the table.
            cell: ({ Table, LastCommitTime }) =>
              LastCommitTime ? <a href={tableHref(Table)}>{Table}</a> : Table,
          },
          { header: 'State', cell: (topic) => <Status of={topic.State} /> },
          { header: 'Lag', numeric: true, cell: (topic) => count(topic.Lag) },
          {
            header: 'Freshness',
            numeric: true,
            cell: (topic) => freshness(topic.FreshnessSeconds),
          },
          {
            header: 'Throughput',
            numeric: true,
            cell: (topic) => throughput(topic.RecordsPerSecond),
          },
        ]}
      />
    </Card>
  );
}

function Offsets({ topic }: { topic: Topic }) {
  return (
    <Card title="Partitions" note={topic.Topic}>
      <DataTable
        label="Partitions"
        rows={topic.Partitions}
        empty={<Empty title="No offsets are known yet" />}
        columns={[
          { header: 'Partition', cell: (row) => row.Partition },
          { header: 'Committed', numeric: true, cell: (row) => count(row.Committed) },
          { header: 'End', numeric: true, cell: (row) => count(row.End) },
          {
            header: 'Lag',
            numeric: true,
            cell: ({ Committed, End }) =>
              Committed == null || End == null ? none : count(End - Committed),
          },
        ]}
      />
    </Card>
  );
}

function Errors({ topics }: { topics: Topic[] }) {
  return (
    <Card title="Last errors" note="They stay after the fault is over">
      <ul className="items">
        {topics.map(({ Topic, State, LastError, LastErrorCause, LastErrorTime }) => (
          <li key={Topic}>
            <div className="grow">
              <p className={State === 'running' ? undefined : 'problem'}>
                <Prose text={LastError} />
              </p>
              <p className="muted">
                {Topic} · {LastErrorCause} · <Ago time={LastErrorTime} />
              </p>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Details({ pipeline }: { pipeline: Pipeline }) {
  const { query } = useRoute();
  const topic = pipeline.Topics.find(({ Topic }) => Topic === query.topic) ?? pipeline.Topics[0];
  const failed = pipeline.Topics.filter(({ LastError }) => LastError);
  const spec = Object.keys(pipeline.Spec).map((key): [string, string] => [
    sentence(key.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase()),
    specText(pipeline, key),
  ]);
  return (
    <>
      {pipeline.KafkaError && <Note tone="warn">The lag is unknown: {pipeline.KafkaError}</Note>}
      <Stats>
        <Stat label="Lag" value={count(pipeline.Lag)} />
        <Stat label="Freshness" value={freshness(pipeline.FreshnessSeconds)} />
        <Stat label="Throughput" value={throughput(pipeline.RecordsPerSecond)} />
        <Stat label="Last commit" value={<Ago time={pipeline.LastCommitTime} />} />
      </Stats>
      <Alerts pipeline={pipeline.Name} />
      <div className="columns with-aside">
        <div className="stack">
          <Topics topics={pipeline.Topics} />
          {failed.length > 0 && <Errors topics={failed} />}
          <DeadLetters pipeline={pipeline} topic={topic?.Topic} />
        </div>
        <div className="stack">
          {topic && <Offsets topic={topic} />}
          <Card title="Declaration">
            <Facts of={[...spec, ['Consumer group', pipeline.ConsumerGroup]]} />
          </Card>
        </div>
      </div>
    </>
  );
}

export function PipelinePage({ name }: { name: string }) {
  useTitle(name);
  const query = api.useQuery(
    'get',
    '/api/v1/pipelines/{name}',
    { params: { path: { name } } },
    { refetchInterval },
  );
  return (
    <div className="page">
      <header className="row">
        <h1>
          <a className="muted" href="#/pipelines">
            Pipelines
          </a>
          <span className="muted"> / </span>
          {name}
        </h1>
        {query.data && <Status of={query.data.State} />}
        <span className="grow" />
        {query.data && <PauseResume pipeline={query.data} />}
      </header>
      <Loaded query={query}>{(pipeline) => <Details pipeline={pipeline} />}</Loaded>
    </div>
  );
}
