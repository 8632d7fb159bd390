import { useAccess } from '../api/access';
import { api } from '../api/client';
import { describe } from '../api/errors';
import type { Template } from '../api/types';
import { Card } from '../ui/Card';
import { Check, Choice, Field } from '../ui/Field';
import {
  blankColumn,
  blankPartition,
  blankProperty,
  bodyOfDraft,
  takesInput,
  type Draft,
} from './draft';
import { RowList } from './RowList';
import { TemplateSummary } from './Templates';
import { Submit } from './Submit';
import { useCreate } from './useCreate';

const types = [
  'string',
  'bigint',
  'int',
  'double',
  'decimal(18, 2)',
  'boolean',
  'date',
  'timestamp',
  'timestamptz',
  'uuid',
  'binary',
  'array<string>',
  'map<string, string>',
];
const transformations = ['None', 'Year', 'Month', 'Day', 'Hour', 'Bucket', 'Truncate'];

interface DatasetFormProps {
  draft: Draft;
  onChange: (draft: Draft) => void;
  templateName: string | undefined;
  template: Template | undefined;
}

function Suggestions({ id, values }: { id: string; values: string[] }) {
  return (
    <datalist id={id}>
      {[...new Set(values)].map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
}

export function DatasetForm({ draft, onChange, templateName, template }: DatasetFormProps) {
  const { can, createsIn } = useAccess();
  const known = api.useQuery('get', '/api/v1/overview', { params: { query: { limit: 1 } } }).data;
  const create = useCreate(() => bodyOfDraft(draft, templateName));
  const problems = create.error ? describe(create.error).Problems : [];
  const problem = (field: string) => problems.find(({ Field }) => Field === field)?.Message;
  const bind = (key: 'Namespace' | 'Table' | 'Format' | 'Owner' | 'Sensitivity' | 'ClusterBy') => ({
    value: draft[key],
    problem: problem(key === 'Table' ? 'Name' : key),
    onChange: (event: { target: { value: string } }) =>
      onChange({ ...draft, [key]: event.target.value }),
  });
  const namespaces = (known?.Namespaces ?? [])
    .map(({ Name }) => Name)
    .filter((name) => can('MODIFY', `${name}.`));
  const columns = [...(template?.Columns ?? []), ...draft.Columns].map(({ Name }) => Name.trim());

  return (
    <form
      className="stack dataset-form"
      onSubmit={(event) => {
        event.preventDefault();
        create.mutate();
      }}
    >
      <div className="card padded fields">
        <Field label="Namespace" list="namespaces" required {...bind('Namespace')} />
        <Field label="Name" required {...bind('Table')} />
        <Choice
          label="Format"
          options={[['', `Default (${template?.Format ?? 'iceberg'})`], 'iceberg', 'delta']}
          {...bind('Format')}
        />
        <Field
          label="Owner"
          list="owners"
          hint="The team that gets its alerts"
          {...bind('Owner')}
        />
        <Field
          label="Sensitivity"
          list="sensitivities"
          hint="A label, such as internal or pii"
          {...bind('Sensitivity')}
        />
        <Field label="Cluster by" hint="Columns, with commas between them" {...bind('ClusterBy')} />
      </div>
      {template && (
        <Card
          title={`Template: ${template.Name}`}
          actions={<a href="#/new/form">Start without it</a>}
        >
          <TemplateSummary template={template} />
        </Card>
      )}
      <RowList
        title="Columns"
        note={template ? "They follow the template's, or replace those of the same name" : ''}
        noun="column"
        headings={['Name', 'Type', 'Comment']}
        rows={draft.Columns}
        blank={blankColumn}
        onChange={(Columns) => onChange({ ...draft, Columns })}
      >
        {(column, edit, index) => (
          <>
            {(['Name', 'Type', 'Comment'] as const).map((key) => (
              <Field
                key={key}
                bare
                label={`${key} of column ${index + 1}`}
                list={key === 'Type' ? 'types' : undefined}
                value={column[key]}
                problem={problem(`Columns[${index}].${key}`)}
                onChange={(event) => edit({ [key]: event.target.value })}
              />
            ))}
            <Check
              label="Required"
              checked={column.Required}
              onChange={(event) => edit({ Required: event.target.checked })}
            />
          </>
        )}
      </RowList>
      <RowList
        title="Partitions"
        note={template ? "Any given here replace the template's" : 'Optional'}
        noun="partition"
        headings={['Column', 'Transformation', 'Buckets or width']}
        rows={draft.Partitions}
        blank={blankPartition}
        onChange={(Partitions) => onChange({ ...draft, Partitions })}
      >
        {(partition, edit, index) => {
          const field = (key: keyof typeof partition, label: string) => ({
            bare: true,
            label: `${label} of partition ${index + 1}`,
            value: partition[key],
            problem: problem(`Partitions[${index}].${key}`),
            onChange: (event: { target: { value: string } }) => edit({ [key]: event.target.value }),
          });
          return (
            <>
              <Choice
                options={[['', 'Choose a column'], ...new Set(columns.filter(Boolean))]}
                {...field('ColumnName', 'Column')}
              />
              <Choice options={transformations} {...field('Transformation', 'Transformation')} />
              <Field
                type="number"
                disabled={!takesInput(partition.Transformation)}
                {...field('TransformationInput', 'Buckets or width')}
              />
            </>
          );
        }}
      </RowList>
      <RowList
        title="Properties"
        note="Optional"
        noun="property"
        headings={['Key', 'Value']}
        rows={draft.Properties}
        blank={blankProperty}
        onChange={(Properties) => onChange({ ...draft, Properties })}
      >
        {(property, edit, index) =>
          (['Key', 'Value'] as const).map((key) => (
            <Field
              key={key}
              bare
              label={`${key} of property ${index + 1}`}
              value={property[key]}
              onChange={(event) => edit({ [key]: event.target.value })}
            />
          ))
        }
      </RowList>
      <Submit create={create} />
      <Suggestions id="namespaces" values={[...createsIn, ...namespaces]} />
      <Suggestions id="owners" values={known?.Owners ?? []} />
      <Suggestions id="sensitivities" values={known?.Sensitivities ?? []} />
      <Suggestions id="types" values={types} />
    </form>
  );
}
