import { keepPreviousData } from '@tanstack/react-query';
import { api } from '../api/client';
import type { Dataset } from '../api/types';
import { bytes, count } from '../lib/format';
import { useRoute } from '../lib/router';
import { Card } from '../ui/Card';
import { DataTable } from '../ui/DataTable';
import { Pager, usePage } from '../ui/Pager';
import { Empty, Loaded } from '../ui/States';

export function FilesTab({ table }: { table: Dataset }) {
  const { query, linkWith } = useRoute();
  const { partition, sort = 'size' } = query;
  const page = usePage(50);
  const files = api.useQuery(
    'get',
    '/api/v1/datasets/{id}/data-files',
    {
      params: {
        path: { id: table.Name },
        query: { partition, sort, offset: page.offset, limit: page.limit },
      },
    },
    { placeholderData: keepPreviousData },
  );
  const folder = `${table.Location}/`;
  return (
    <Card
      title="Data files"
      note={files.data && `${count(files.data.Total)} in ${partition ?? 'the current snapshot'}`}
      actions={
        partition && <a href={linkWith({ partition: null, page: null })}>Show all partitions</a>
      }
    >
      <Loaded query={files}>
        {({ Files, Total }) => (
          <>
            <DataTable
              label="Data files"
              rows={Files}
              sortedBy={sort}
              empty={<Empty icon="table" title="No data files" />}
              columns={[
                {
                  header: 'Path',
                  sort: 'path',
                  ascending: true,
                  className: 'rest',
                  cell: ({ Path }) => (
                    <code title={Path}>
                      {Path.startsWith(folder) ? Path.slice(folder.length) : Path}
                    </code>
                  ),
                },
                Files.some((file) => file.Partition) && {
                  header: 'Partition',
                  cell: ({ Partition }) => (
                    <a href={linkWith({ partition: Partition, page: null })}>{Partition}</a>
                  ),
                },
                { header: 'Delete files', numeric: true, cell: (file) => count(file.DeleteFiles) },
                { header: 'Rows', numeric: true, cell: (file) => count(file.Rows) },
                {
                  header: 'Size',
                  sort: 'size',
                  ascending: true,
                  numeric: true,
                  cell: (file) => bytes(file.Bytes),
                },
              ]}
            />
            <Pager page={page} total={Total} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
