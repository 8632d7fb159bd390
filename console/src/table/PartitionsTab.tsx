import { keepPreviousData } from '@tanstack/react-query';
import { api } from '../api/client';
import type { Dataset } from '../api/types';
import { bytes, count } from '../lib/format';
import { tableHref, useRoute } from '../lib/router';
import { Card } from '../ui/Card';
import { DataTable } from '../ui/DataTable';
import { Pager, usePage } from '../ui/Pager';
import { Empty, Loaded } from '../ui/States';
import { HeatMap } from './HeatMap';

export function PartitionsTab({ table }: { table: Dataset }) {
  const { sort = 'files' } = useRoute().query;
  const page = usePage(50);
  const partitions = api.useQuery(
    'get',
    '/api/v1/datasets/{id}/partitions',
    {
      params: { path: { id: table.Name }, query: { sort, offset: page.offset, limit: page.limit } },
    },
    { placeholderData: keepPreviousData },
  );
  return (
    <Loaded query={partitions}>
      {({ Total, Fields, Partitions }) =>
        Total === 0 || (Fields.length === 0 && Total === 1) ? (
          <div className="card">
            {Fields.length === 0 ? (
              <Empty icon="table" title="This table is not partitioned">
                <a href={tableHref(table.Name, 'files')}>See its files</a>
              </Empty>
            ) : (
              <Empty icon="table" title="No partitions yet">
                The first rows will be partitioned by {Fields.join(', ')}.
              </Empty>
            )}
          </div>
        ) : (
          <>
            <HeatMap name={table.Name} />
            <Card title="Partitions" note={count(Total)}>
              <DataTable
                label="Partitions"
                rows={Partitions}
                sortedBy={sort}
                columns={[
                  {
                    header: 'Partition',
                    sort: 'name',
                    ascending: true,
                    className: 'wrap',
                    cell: ({ Name }) => (
                      <a href={tableHref(table.Name, 'files', { partition: Name })}>
                        {Name || 'Unpartitioned'}
                      </a>
                    ),
                  },
                  {
                    header: 'Files',
                    sort: 'files',
                    numeric: true,
                    cell: (row) => count(row.Files),
                  },
                  {
                    header: 'Small files',
                    sort: 'small-files',
                    numeric: true,
                    cell: (row) => count(row.SmallFiles),
                  },
                  { header: 'Delete files', numeric: true, cell: (row) => count(row.DeleteFiles) },
                  { header: 'Rows', numeric: true, cell: (row) => count(row.Rows) },
                  { header: 'Size', sort: 'bytes', numeric: true, cell: (row) => bytes(row.Bytes) },
                ]}
              />
              <Pager page={page} total={Total} />
            </Card>
          </>
        )
      }
    </Loaded>
  );
}
