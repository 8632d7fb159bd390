import { bodyOf, client } from './client';

/** A value as the shell shows it. Text keeps digits that a JavaScript number would lose. */
export type Cell = string | null;

/** Runs one of the console's own statements, whose result is small. */
export async function runSql(sql: string): Promise<Cell[][]> {
  const reply = await bodyOf(client.POST('/api/v1/sql', { body: { Sql: sql, Cells: 'text' } }));
  return reply.Rows as Cell[][];
}
