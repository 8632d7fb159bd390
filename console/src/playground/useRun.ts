import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import { client } from '../api/client';
import { streamSql, type Transcript } from './stream';

export interface Run extends Transcript {
  id: string;
  sql: string;
  seconds: number;
  status: 'succeeded' | 'failed' | 'cancelled';
}

interface Active {
  id: string;
  connection: AbortController;
  cancelled: boolean;
}

/** Runs one script at a time. Leaving the page cancels it. */
export function useRun(onEnd: (run: Run) => void) {
  const queries = useQueryClient();
  const active = useRef<Active>(undefined);
  const [startedAt, setStartedAt] = useState<number>();
  const [last, setLast] = useState<Run>();
  useEffect(() => () => active.current?.connection.abort(), []);

  const start = async (sql: string) => {
    if (active.current || !sql.trim()) return;
    const id = `console-${crypto.getRandomValues(new Uint32Array(2)).join('-')}`;
    const current: Active = { id, connection: new AbortController(), cancelled: false };
    active.current = current;
    const began = performance.now();
    setStartedAt(began);

    const transcript = await streamSql(sql, id, current.connection.signal);
    const cancelled = current.cancelled || current.connection.signal.aborted;
    // A script that ended before the cancellation reached it has succeeded.
    const status = !transcript.error ? 'succeeded' : cancelled ? 'cancelled' : 'failed';
    const run: Run = {
      ...transcript,
      id,
      sql,
      status,
      seconds: (performance.now() - began) / 1000,
    };
    active.current = undefined;
    setStartedAt(undefined);
    setLast(run);
    onEnd(run);
    // The script may have changed any table, or the caller's grants.
    void queries.invalidateQueries();
  };

  const cancel = () => {
    const current = active.current;
    if (!current) return;
    current.cancelled = true;
    client
      .DELETE('/api/v1/sql/queries/{query}', { params: { path: { query: current.id } } })
      // The server may not know the query yet, and then hanging up is the way.
      .catch(() => current.connection.abort());
  };

  return { last, startedAt, start: (sql: string) => void start(sql), cancel };
}
