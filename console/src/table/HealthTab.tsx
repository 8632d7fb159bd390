import { lazy, Suspense } from 'react';
import { api, onTable } from '../api/client';
import type { Dataset } from '../api/types';
import { bytes, count, percent, plural } from '../lib/format';
import { Key } from '../ui/Bars';
import { Card, Stat, Stats } from '../ui/Card';
import { Empty, Loaded, Loading } from '../ui/States';
import { Ago } from '../ui/Time';
import { Findings } from './Findings';

const Histogram = lazy(() => import('./Histogram'));

function FileSizes({ name }: { name: string }) {
  const layout = api.useQuery('get', '/api/v1/datasets/{id}/layout', onTable(name));
  const sizes = layout.data;
  return (
    <Card
      title="File sizes"
      note={sizes && `The target is ${bytes(sizes.TargetFileSize)}`}
      actions={
        sizes && (
          <>
            <Key fill="warn">{`Small: under ${bytes(sizes.SmallBelow)}`}</Key>
            <Key fill="frequent">Large enough</Key>
          </>
        )
      }
    >
      <Loaded query={layout}>
        {(data) =>
          data.Histogram.some((bucket) => bucket.Files > 0) ? (
            <Suspense fallback={<Loading />}>
              <Histogram layout={data} />
            </Suspense>
          ) : (
            <Empty icon="table" title="No data files yet" />
          )
        }
      </Loaded>
    </Card>
  );
}

export function HealthTab({ table }: { table: Dataset }) {
  const query = api.useQuery('get', '/api/v1/datasets/{id}/health', onTable(table.Name));
  return (
    <Loaded query={query}>
      {(health) => (
        <>
          <Stats>
            <Stat
              label="Rows"
              value={count(health.Rows)}
              note={plural(health.Partitions, 'partition')}
            />
            <Stat
              label="Size"
              value={bytes(health.Bytes)}
              note={plural(health.DataFiles, 'data file')}
            />
            <Stat
              label="Small files"
              value={percent(health.SmallFileShare)}
              note={plural(health.SmallFiles, 'file')}
            />
            <Stat
              label="Deletes"
              value={percent(health.DeleteBurden)}
              note={plural(health.DeleteFiles, 'delete file')}
            />
            <Stat
              label="Snapshots"
              value={count(health.Snapshots)}
              note={plural(health.Manifests, 'manifest')}
            />
            <Stat label="Last write" value={<Ago time={health.LastWriteTime} />} />
          </Stats>
          <Findings name={table.Name} findings={health.Findings} />
          <FileSizes name={table.Name} />
        </>
      )}
    </Loaded>
  );
}
