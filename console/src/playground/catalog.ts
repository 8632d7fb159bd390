// Names for the table browser and for completion. Each level is read when it is first needed,
// so a large catalog costs no more than a small one.

import { queryOptions } from '@tanstack/react-query';
import { bodyOf, client } from '../api/client';
import { runSql, type Cell } from '../api/sql';
import { quotePath } from '../lib/names';

function listing<T>(sql: string, read: (row: Cell[]) => T) {
  return queryOptions({
    queryKey: ['catalog', sql],
    queryFn: async () => (await runSql(sql)).map(read),
    staleTime: 60_000,
    refetchInterval: false,
  });
}

export const namespacesQuery = listing('SHOW DATABASES', (row) => row[0] ?? '');

/** The own names of a namespace's tables and views. */
export function tablesQuery(namespace: string) {
  return listing(`SHOW TABLES IN ${quotePath(namespace)}`, (row) => row.at(-1) ?? '');
}

export function columnsQuery(table: string) {
  return listing(`DESCRIBE ${quotePath(table)}`, (row) => ({
    name: row[0] ?? '',
    type: row[1] ?? '',
  }));
}

/** The full names of some tables that match `search`, in any namespace. */
export function searchQuery(search: string) {
  const params = { query: { search, sort: 'name', limit: 50 } };
  return queryOptions({
    queryKey: ['catalog', 'search', search],
    queryFn: async () =>
      (await bodyOf(client.GET('/api/v1/overview', { params }))).Tables.map(({ Name }) => Name),
    staleTime: 60_000,
    refetchInterval: false,
  });
}
