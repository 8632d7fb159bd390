import { keepPreviousData } from '@tanstack/react-query';
import { api } from '../api/client';
import type { Dataset } from '../api/types';
import { Badge } from '../ui/Badge';
import { Card } from '../ui/Card';
import { DataTable } from '../ui/DataTable';
import { OlderPager, useBefore } from '../ui/Pager';
import { Empty, Loaded } from '../ui/States';
import { Timestamp } from '../ui/Time';

const pageSize = 50;

export function AuditTab({ table }: { table: Dataset }) {
  const audit = api.useQuery(
    'get',
    '/api/v1/audit',
    // One entry more than a page tells whether there is another.
    { params: { query: { table: table.Name, before: useBefore(), limit: pageSize + 1 } } },
    { placeholderData: keepPreviousData },
  );
  return (
    <Card title="Audit trail" note="Every change to this table, newest first">
      <Loaded query={audit}>
        {({ Entries }) => (
          <>
            <DataTable
              label="Audit trail"
              rows={Entries.slice(0, pageSize)}
              empty={<Empty title="No changes are recorded" />}
              columns={[
                {
                  header: 'Time',
                  className: 'tight',
                  cell: (entry) => <Timestamp time={entry.Time} />,
                },
                { header: 'Principal', className: 'tight', cell: (entry) => entry.Principal },
                {
                  header: 'Action',
                  className: 'tight',
                  cell: (entry) => <Badge>{entry.Action}</Badge>,
                },
                { header: 'Detail', className: 'wrap', cell: (entry) => entry.Detail },
              ]}
            />
            <OlderPager next={Entries.length > pageSize ? Entries[pageSize - 1]?.Id : null} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
