import { useState } from 'react';
import { bytes, count, duration, none } from '../lib/format';
import { remember } from '../lib/store';
import { Status } from '../ui/Badge';
import { DataTable } from '../ui/DataTable';
import { Empty } from '../ui/States';
import { Ago } from '../ui/Time';
import type { Run } from './useRun';

interface Entry extends Pick<Run, 'sql' | 'status' | 'seconds' | 'bytesScanned'> {
  time: string;
  rows?: number;
}

function read(key: string): Entry[] {
  try {
    const stored: unknown = JSON.parse(localStorage.getItem(key) ?? '[]');
    return Array.isArray(stored) ? (stored as Entry[]) : [];
  } catch {
    return [];
  }
}

/** A principal's last hundred runs in this browser, without their results. */
export function useHistory(principal: string) {
  const key = `tarn.history.${principal}`;
  const [entries, setEntries] = useState(() => read(key));
  const store = (next: Entry[]) => {
    remember(localStorage, key, JSON.stringify(next));
    setEntries(next);
  };
  return {
    entries,
    clear: () => store([]),
    add: ({ sql, status, seconds, bytesScanned, results }: Run) => {
      const entry = { sql, status, seconds, bytesScanned, rows: results.at(-1)?.rows.length };
      // Read again, since another tab may have added its own.
      store([{ ...entry, time: new Date().toISOString() }, ...read(key)].slice(0, 100));
    },
  };
}

export function History({ entries, onPick }: { entries: Entry[]; onPick: (sql: string) => void }) {
  return (
    <DataTable
      label="History"
      rows={entries}
      empty={<Empty title="No queries yet">Those that you run are kept in this browser.</Empty>}
      columns={[
        {
          header: 'Query',
          className: 'rest',
          cell: ({ sql }) => (
            <button
              className="link mono past-query"
              title="Put it in the editor"
              onClick={() => onPick(sql)}
            >
              {sql.slice(0, 300)}
            </button>
          ),
        },
        { header: 'Status', cell: (entry) => <Status of={entry.status} /> },
        { header: 'Rows', numeric: true, cell: (entry) => count(entry.rows) },
        {
          header: 'Scanned',
          numeric: true,
          cell: ({ bytesScanned }) => (bytesScanned === undefined ? none : bytes(bytesScanned)),
        },
        { header: 'Took', numeric: true, cell: (entry) => duration(entry.seconds) },
        { header: 'When', numeric: true, cell: (entry) => <Ago time={entry.time} /> },
      ]}
    />
  );
}
