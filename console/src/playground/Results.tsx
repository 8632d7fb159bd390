import { memo, useEffect, useState } from 'react';
import type { Cell } from '../api/sql';
import { downloadCsv } from '../lib/csv';
import { bytes, count, duration, plural } from '../lib/format';
import { DataTable } from '../ui/DataTable';
import { Choice, type Option } from '../ui/Field';
import { Icon } from '../ui/Icon';
import { Pager } from '../ui/Pager';
import { Empty, ErrorNote, Note } from '../ui/States';
import type { Result } from './stream';
import type { Run } from './useRun';

const pageSize = 100;
const longestCell = 20_000;

function Value({ cell }: { cell: Cell }) {
  if (cell === null) return <span className="null">NULL</span>;
  const rest = cell.length - longestCell;
  return (
    <div className={cell.includes('\n') ? 'value lines' : 'value'}>
      {cell.slice(0, longestCell)}
      {rest > 0 && (
        <span className="null"> and {plural(rest, 'more character')} in the download</span>
      )}
    </div>
  );
}

function Grid({ result: { columns, rows } }: { result: Result }) {
  const [offset, setOffset] = useState(0);
  const page = { offset, limit: pageSize, turnTo: (to: number) => setOffset((to - 1) * pageSize) };
  return (
    <>
      <div className="grid" key={offset}>
        <DataTable
          label="Result"
          rows={rows.slice(offset, offset + pageSize)}
          columns={columns.map(({ Name, Type, IsNumber }, index) => ({
            header: (
              <>
                {Name} <small title={Type}>{Type.toLowerCase()}</small>
              </>
            ),
            numeric: IsNumber,
            cell: (row: Cell[]) => <Value cell={row[index] ?? null} />,
          }))}
        />
      </div>
      <Pager page={page} total={rows.length} />
    </>
  );
}

export function Running({ since }: { since: number }) {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const timer = setInterval(
      () => setSeconds(Math.round((performance.now() - since) / 1000)),
      1000,
    );
    return () => clearInterval(timer);
  }, [since]);
  return <Empty title="Running…">{seconds > 0 && duration(seconds)}</Empty>;
}

/** Memoized, so that typing in the editor does not draw the rows again. */
export const Results = memo(function Results({ run }: { run: Run }) {
  const [index, setIndex] = useState(run.results.length - 1);
  const result = run.results[index];
  const figures = [
    result && plural(result.rows.length, 'row'),
    duration(run.seconds),
    run.bytesScanned !== undefined && `${bytes(run.bytesScanned)} scanned`,
  ];
  return (
    <>
      <div className="row figures">
        {run.results.length > 1 && (
          <Choice
            bare
            label="Which result"
            value={index}
            options={run.results.map((_, each): Option => [
              String(each),
              `Result ${each + 1} of ${run.results.length}`,
            ])}
            onChange={(event) => setIndex(Number(event.target.value))}
          />
        )}
        <span className="muted grow" aria-live="polite">
          {figures.filter(Boolean).join(' · ')}
        </span>
        {result && (
          <button
            onClick={() =>
              downloadCsv('result.csv', [result.columns.map(({ Name }) => Name), ...result.rows])
            }
          >
            <Icon name="download" />
            Download CSV
          </button>
        )}
      </div>
      {run.status === 'failed' && <ErrorNote error={run.error} />}
      {run.status === 'cancelled' && <Note tone="info">The query was cancelled.</Note>}
      {run.truncated && (
        <Note tone="warn">
          The result is too large for the browser, so the run was stopped after{' '}
          {count(run.results.at(-1)?.rows.length)} rows. The download has only those, and later
          statements may not have run. <code>tarn sql</code> has no such limit.
        </Note>
      )}
      {result && <Grid key={index} result={result} />}
      {!result && run.status === 'succeeded' && <Empty icon="check" title="Done" />}
    </>
  );
});
