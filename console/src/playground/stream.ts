import { bodyOf, client } from '../api/client';
import { ApiError } from '../api/errors';
import type { Cell } from '../api/sql';
import type { Failure, SqlColumn } from '../api/types';

// What one run may hold in the page's memory.
const maxRows = 100_000;
const maxCharacters = 64 * 2 ** 20;

export interface Result {
  columns: SqlColumn[];
  rows: Cell[][];
}

export interface Transcript {
  /** One for each statement that gave columns. */
  results: Result[];
  /** The run was stopped inside the last result, which had grown too large. */
  truncated: boolean;
  bytesScanned?: number;
  error?: unknown;
}

type Line = Cell[] | { Columns?: SqlColumn[]; Done?: true; Error?: Failure; BytesScanned?: number };

async function* linesOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<string[]> {
  const reader = stream.getReader();
  const decoder = new TextDecoder();
  let partial = '';
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const [first = '', ...others] = decoder.decode(chunk.value, { stream: true }).split('\n');
      const lines = [partial + first, ...others];
      partial = lines.pop() ?? '';
      yield lines.filter(Boolean);
    }
  } finally {
    // Hanging up cancels the query.
    await reader.cancel();
  }
}

/** Runs a script. It never throws: the results before an error are given along with it. */
export async function streamSql(sql: string, id: string, signal: AbortSignal): Promise<Transcript> {
  const transcript: Transcript = { results: [], truncated: false };
  let [rows, characters] = [0, 0];
  try {
    const stream = await bodyOf(
      client.POST('/api/v1/sql', {
        body: { Sql: sql, QueryId: id, Cells: 'text' },
        headers: { Accept: 'application/x-ndjson' },
        parseAs: 'stream',
        signal,
      }),
    );
    for await (const lines of linesOf(stream ?? new ReadableStream())) {
      for (const text of lines) {
        const line = JSON.parse(text) as Line;
        if (Array.isArray(line)) {
          if (rows === maxRows || characters > maxCharacters)
            return { ...transcript, truncated: true };
          transcript.results.at(-1)?.rows.push(line);
          rows += 1;
          characters += text.length;
        } else if (line.Columns?.length) {
          transcript.results.push({ columns: line.Columns, rows: [] });
        } else if (line.Done || line.Error) {
          const error = line.Error && new ApiError(line.Error);
          return { ...transcript, bytesScanned: line.BytesScanned, error };
        }
      }
    }
    throw new Error('The connection ended before the result did');
  } catch (error) {
    return { ...transcript, error };
  }
}
