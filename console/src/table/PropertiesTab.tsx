import { useAccess } from '../api/access';
import { client, onTable } from '../api/client';
import type { Dataset } from '../api/types';
import { textOf } from '../lib/forms';
import { Card } from '../ui/Card';
import { ConfirmButton } from '../ui/Confirm';
import { DataTable } from '../ui/DataTable';
import { Field } from '../ui/Field';
import { Empty } from '../ui/States';
import { About } from './About';

const retention =
  /^(history\.expire\.|tarn\.tiering|gc\.enabled$|write\.metadata\.(previous-versions-max|delete-after-commit\.enabled)$)/;

export function PropertiesTab({ table }: { table: Dataset }) {
  const { can } = useAccess();
  const properties = Object.entries(table.Properties ?? {}).map(([key, value]) => ({
    key,
    value: String(value),
  }));
  const mayChange = (key: string) =>
    !key.startsWith('tarn.kafka.') && can(retention.test(key) ? 'MANAGE' : 'MODIFY', table.Name);
  const set = async (key: string, value: string | null) => {
    await client.PUT('/api/v1/datasets/{id}', {
      ...onTable(table.Name),
      body: { Properties: { [key]: value } },
    });
    return `${value === null ? 'Removed' : 'Set'} ${key}`;
  };

  const controls = ({ key, value }: { key: string; value: string }) => (
    <div className="row">
      <ConfirmButton
        className="link"
        label="Edit…"
        name={`Edit ${key}`}
        title={`Set ${key}`}
        verb="Save"
        change={(form) => set(key, textOf(form, 'value'))}
      >
        <Field name="value" label="Value" defaultValue={value} />
      </ConfirmButton>
      {key === 'format-version' ? (
        <span className="absent">Remove…</span>
      ) : (
        <ConfirmButton
          danger
          className="link"
          label="Remove…"
          name={`Remove ${key}`}
          title={`Remove ${key}`}
          verb="Remove"
          change={() => set(key, null)}
        >
          <p>Its default applies from then on.</p>
        </ConfirmButton>
      )}
    </div>
  );
  return (
    <div className="columns with-aside">
      <Card
        title="Properties"
        actions={
          can('MODIFY', table.Name) && (
            <ConfirmButton
              label="Add property…"
              title="Add a property"
              verb="Save"
              change={(form) => set(textOf(form, 'key'), textOf(form, 'value'))}
            >
              <Field
                name="key"
                label="Key"
                placeholder="write.parquet.compression-codec"
                required
              />
              <Field name="value" label="Value" />
            </ConfirmButton>
          )
        }
      >
        <DataTable
          label="Properties"
          rows={properties}
          rowKey={({ key }) => key}
          empty={<Empty title="No properties are set" />}
          columns={[
            { header: 'Key', className: 'wrap', cell: ({ key }) => <code>{key}</code> },
            { header: 'Value', className: 'wrap', cell: ({ value }) => <code>{value}</code> },
            can('MODIFY', table.Name) && {
              header: <span className="unseen">Actions</span>,
              cell: (property) => mayChange(property.key) && controls(property),
            },
          ]}
        />
      </Card>
      <About table={table} />
    </div>
  );
}
