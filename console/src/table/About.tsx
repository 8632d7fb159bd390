import { useAccess } from '../api/access';
import { client, onTable } from '../api/client';
import type { Dataset } from '../api/types';
import { none, title } from '../lib/format';
import { textOf } from '../lib/forms';
import { plainName } from '../lib/names';
import { navigate } from '../lib/router';
import { Card, Facts } from '../ui/Card';
import { ConfirmButton } from '../ui/Confirm';
import { Field } from '../ui/Field';

/** A partition field as SQL spells it. */
export function partitionText(field: Dataset['Partitions'][number]): string {
  const { ColumnName, Transformation, TransformationInput } = field;
  if (!Transformation || Transformation === 'None') return ColumnName;
  return `${Transformation.toLowerCase()}(${[TransformationInput, ColumnName].filter(Boolean).join(', ')})`;
}

export function About({ table }: { table: Dataset }) {
  const { can } = useAccess();
  const name = plainName(table.Name);
  const relabel = async (form: FormData) => {
    // An untouched label is left out, so that one from the namespace stays inherited.
    const changed = (key: 'Owner' | 'Sensitivity') =>
      textOf(form, key) === (table[key] ?? '') ? undefined : textOf(form, key) || null;
    const body = { Owner: changed('Owner'), Sensitivity: changed('Sensitivity') };
    await client.PUT('/api/v1/datasets/{id}', { ...onTable(table.Name), body });
    return 'Labels saved';
  };
  const drop = async (form: FormData) => {
    if (textOf(form, 'name') !== name) throw new Error("That is not the table's name");
    await client.DELETE('/api/v1/datasets/{id}', onTable(table.Name));
    navigate('#/');
    return `Dropped ${name}`;
  };
  return (
    <Card
      title="About"
      actions={
        <>
          {can('MODIFY', table.Name) && (
            <ConfirmButton
              label="Edit labels…"
              title="Owner and sensitivity"
              verb="Save"
              change={relabel}
            >
              <Field name="Owner" label="Owner" defaultValue={table.Owner ?? ''} />
              <Field
                name="Sensitivity"
                label="Sensitivity"
                defaultValue={table.Sensitivity ?? ''}
              />
              <p className="muted">Where one is empty, the namespace's applies.</p>
            </ConfirmButton>
          )}
          {can('MANAGE', table.Name) && (
            <ConfirmButton
              danger
              label="Drop…"
              title={`Drop ${name}`}
              verb="Drop table"
              change={drop}
            >
              <p>
                It leaves the catalog, and its grants end. Its files stay, so{' '}
                <code>tarn undrop</code> can bring it back.
              </p>
              <Field name="name" label="Type its name to confirm" placeholder={name} required />
            </ConfirmButton>
          )}
        </>
      }
    >
      <Facts
        of={[
          ['Owner', table.Owner ?? none],
          ['Sensitivity', table.Sensitivity ?? none],
          ['Format', title(table.Format ?? none)],
          ['Partitioned by', table.Partitions.map(partitionText).join(', ') || none],
          ['Clustered by', table.ClusterBy.join(', ') || none],
          ['Id', <code>{table.Id}</code>],
          ['Location', <code>{table.Location}</code>],
        ]}
      />
    </Card>
  );
}
