import { keepPreviousData } from '@tanstack/react-query';
import { Fragment } from 'react';
import { api } from '../api/client';
import type { Partition } from '../api/types';
import { bytes, compact, count, plural } from '../lib/format';
import { tableHref, useRoute } from '../lib/router';
import { Card } from '../ui/Card';
import { Pager, usePage } from '../ui/Pager';
import { Loaded } from '../ui/States';
import { Tabs } from '../ui/Tabs';

const measures = [
  { id: 'files', label: 'Files', field: 'Files', show: compact },
  { id: 'small-files', label: 'Small files', field: 'SmallFiles', show: compact },
  { id: 'bytes', label: 'Size', field: 'Bytes', show: bytes },
  { id: 'rows', label: 'Rows', field: 'Rows', show: compact },
] as const;

type Measure = (typeof measures)[number];

const shades = [0, 1, 2, 3, 4, 5];
const first = (partition: Partition) => partition.Values[0] ?? '';
const others = (partition: Partition) => partition.Values.slice(1).join(' / ');

function Cells({
  name,
  partitions,
  measure,
}: {
  name: string;
  partitions: Partition[];
  measure: Measure;
}) {
  const most = Math.max(0, ...partitions.map((partition) => partition[measure.field]));
  const across = [...new Set(partitions.map(first))];
  const down = [...new Set(partitions.map(others))].sort();
  // Two or more fields make a matrix, while it is small enough to read.
  // A partition of an earlier layout has no values, and so no place in it.
  const aligned = partitions.every(({ Values }) => Values.length > 0);
  const matrix = aligned && down.length > 1 && down.length <= 16 && across.length <= 62;
  const roomy = matrix ? across.length <= 16 : partitions.length <= 60;

  const cell = (partition: Partition) => {
    const value = partition[measure.field];
    const files = `${plural(partition.Files, 'file')} (${count(partition.SmallFiles)} small)`;
    const label = `${partition.Name}: ${files}, ${bytes(partition.Bytes)}`;
    const column = across.indexOf(first(partition)) + 2;
    return (
      // The table below has the same links for the keyboard, without hundreds of stops.
      <a
        key={partition.Name}
        className={`shade-${Math.ceil((5 * value) / Math.max(most, 1))}`}
        style={
          matrix ? { gridArea: `${down.indexOf(others(partition)) + 1} / ${column}` } : undefined
        }
        href={tableHref(name, 'files', { partition: partition.Name })}
        tabIndex={-1}
        title={label}
        aria-label={label}
      >
        {roomy && !matrix && (
          <span className="clip">{partition.Values.join(' / ') || partition.Name}</span>
        )}
        {roomy && <strong>{measure.show(value)}</strong>}
      </a>
    );
  };
  const step = Math.ceil(across.length / 12);
  return (
    <div className="padded stack">
      {matrix ? (
        <div
          className="heat matrix"
          style={{
            gridTemplateColumns: `fit-content(160px) repeat(${across.length}, minmax(0, 1fr))`,
          }}
        >
          {down.map((value, row) => (
            <Fragment key={value}>
              <small className="clip" style={{ gridArea: `${row + 1} / 1` }}>
                {value}
              </small>
              {partitions.filter((partition) => others(partition) === value).map(cell)}
            </Fragment>
          ))}
          {across.map(
            (value, column) =>
              column % step === 0 &&
              column + step <= across.length && (
                <small
                  key={value}
                  className={step === 1 ? 'clip centered' : 'clip'}
                  style={{ gridArea: `${down.length + 1} / ${column + 2} / auto / span ${step}` }}
                >
                  {value}
                </small>
              ),
          )}
        </div>
      ) : (
        <div className={roomy ? 'heat tiles' : 'heat'}>{partitions.map(cell)}</div>
      )}
      <div className="row muted">
        <span className="grow clip">
          {!matrix && !roomy && `${partitions[0]?.Name ?? ''} to ${partitions.at(-1)?.Name ?? ''}`}
        </span>
        0
        <span className="scale">
          {shades.map((shade) => (
            <i key={shade} className={`shade-${shade}`} />
          ))}
        </span>
        {measure.show(most)}
      </div>
    </div>
  );
}

export function HeatMap({ name }: { name: string }) {
  const { query, linkWith } = useRoute();
  const measure = measures.find(({ id }) => id === query.color) ?? measures[0];
  const page = usePage(500, 'map');
  const partitions = api.useQuery(
    'get',
    '/api/v1/datasets/{id}/partitions',
    {
      params: {
        path: { id: name },
        query: { sort: 'name', offset: page.offset, limit: page.limit },
      },
    },
    { placeholderData: keepPreviousData },
  );
  return (
    <Card
      title="Heat map"
      note={partitions.data && `By ${partitions.data.Fields.join(' and ')}`}
      actions={
        <Tabs
          className="segments"
          label="Color by"
          tabs={measures.map(({ id, label }) => ({
            label,
            href: linkWith({ color: id }),
            current: id === measure.id,
          }))}
        />
      }
    >
      <Loaded query={partitions}>
        {({ Partitions, Total }) => (
          <>
            <Cells name={name} partitions={Partitions} measure={measure} />
            <Pager page={page} total={Total} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
