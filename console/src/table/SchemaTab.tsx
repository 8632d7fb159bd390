import { api, onTable } from '../api/client';
import type { Dataset } from '../api/types';
import { plural } from '../lib/format';
import { navigate, useRoute } from '../lib/router';
import { Card } from '../ui/Card';
import { DataTable } from '../ui/DataTable';
import { Choice, type Option } from '../ui/Field';
import { Loaded } from '../ui/States';
import { SchemaDiff } from './SchemaDiff';

export function SchemaTab({ table }: { table: Dataset }) {
  const { query, linkWith } = useRoute();
  const schemas = api.useQuery('get', '/api/v1/datasets/{id}/schemas', onTable(table.Name));
  return (
    <Loaded query={schemas}>
      {({ Schemas }) => {
        const versions = Schemas.toSorted((a, b) => b.Version - a.Version);
        const shown =
          versions.find(({ Version }) => String(Version) === query.version) ??
          versions.find(({ IsCurrent }) => IsCurrent);
        const options = versions.map(({ Version, IsCurrent, Time }): Option => [
          String(Version),
          [`Version ${Version}`, Time && `from ${Time.slice(0, 10)}`, IsCurrent && '(current)']
            .filter(Boolean)
            .join(' '),
        ]);
        return (
          <div className="columns">
            <Card
              title="Columns"
              note={plural(versions.length, 'version')}
              actions={
                <Choice
                  bare
                  label="Schema version"
                  options={options}
                  value={shown?.Version}
                  onChange={(event) => navigate(linkWith({ version: event.target.value }))}
                />
              }
            >
              <DataTable
                label="Columns"
                rows={shown?.Columns ?? []}
                columns={[
                  { header: 'Name', className: 'wrap', cell: (column) => column.Name },
                  {
                    header: 'Type',
                    className: 'wrap',
                    cell: (column) => <code>{column.Type}</code>,
                  },
                  { header: 'Required', cell: (column) => column.Required && 'Yes' },
                  { header: 'Comment', className: 'wrap muted', cell: (column) => column.Comment },
                ]}
              />
            </Card>
            <SchemaDiff name={table.Name} versions={versions} />
          </div>
        );
      }}
    </Loaded>
  );
}
