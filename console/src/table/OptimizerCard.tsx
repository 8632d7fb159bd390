import { useAccess } from '../api/access';
import { bodyOf, client } from '../api/client';
import type { Optimizer } from '../api/types';
import { sentence, title } from '../lib/format';
import { listOf, textOf } from '../lib/forms';
import { Badge } from '../ui/Badge';
import { Card, Facts } from '../ui/Card';
import { ConfirmButton } from '../ui/Confirm';
import { Check, Choice, Field } from '../ui/Field';
import { Note } from '../ui/States';
import { outcomeOf } from './Runs';

// In the order of display. A setting that is not listed follows, under its own name.
const labels: Partial<Record<string, string>> = {
  Strategy: 'Strategy',
  Columns: 'Sort columns',
  TargetFileSizeMB: 'Target file size (MiB)',
  MinInputFiles: 'Files that start a run',
  DeleteFileThreshold: 'Delete files that start a run',
  SettleHours: 'Partition settles after (hours)',
  MinIntervalHours: 'Between delete rewrites (hours)',
  SnapshotRetentionDays: 'Keep snapshots for (days)',
  SnapshotsToRetain: 'Snapshots always kept',
  CleanExpiredFiles: 'Delete their files',
  OrphanFileRetentionDays: 'Spare files younger than (days)',
  NonCurrentDays: 'Mark before deleting (days)',
  RunRateHours: 'Run every (hours)',
};

const effects: Partial<Record<string, string>> = {
  compaction: 'It rewrites the files that its settings pick. No row changes.',
  retention: 'It expires the snapshots that are past retention. They cannot be brought back.',
  'orphan-file-deletion':
    'It deletes old files that no metadata leads to. They cannot be brought back.',
};

function show(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  return Array.isArray(value) ? value.join(', ') : String(value);
}

/** What was typed, as the kind of value that `like` is. Nothing resets the setting. */
function parse(text: string, like: unknown): unknown {
  if (text === '') return null;
  if (Array.isArray(like)) return listOf(text);
  if (typeof like === 'boolean') return text === 'yes';
  return typeof like === 'number' ? Number(text) : text;
}

function settingsOf({ Configuration, Sources }: Optimizer) {
  return [...new Set([...Object.keys(labels), ...Object.keys(Configuration)])]
    .filter((key) => key in Configuration)
    .map((key) => ({
      key,
      label: labels[key] ?? key,
      value: Configuration[key],
      source: String(Sources[key]),
    }));
}

function SettingField({ setting }: { setting: ReturnType<typeof settingsOf>[number] }) {
  const { key, label, value, source } = setting;
  const own = source === 'table';
  const inherited = own ? 'Inherit' : `Inherited: ${show(value) || 'none'}`;
  const field = { name: key, label, defaultValue: own ? show(value) : '' };
  if (key === 'Strategy' || typeof value === 'boolean') {
    const options = key === 'Strategy' ? ['auto', 'binpack', 'sort', 'z-order'] : ['yes', 'no'];
    return <Choice {...field} options={[['', inherited], ...options]} />;
  }
  return (
    <Field
      {...field}
      placeholder={inherited}
      type={typeof value === 'number' ? 'number' : 'text'}
      step="any"
    />
  );
}

export function OptimizerCard({ name, optimizer }: { name: string; optimizer: Optimizer }) {
  const { can } = useAccess();
  const { Type, Enabled, Paused, Warnings } = optimizer;
  const settings = settingsOf(optimizer);
  const params = { path: { id: name }, query: { type: Type } };

  const save = async (form: FormData) => {
    const body = {
      // Left out unless it changes, so that it goes on being inherited.
      Enabled: form.has('Enabled') === Enabled ? undefined : !Enabled,
      Configuration: Object.fromEntries(
        settings.map(({ key, value }) => [key, parse(textOf(form, key), value)]),
      ),
    };
    await client.PUT('/api/v1/datasets/{id}/optimizers', { params, body });
    return 'Settings saved';
  };
  const run = async () =>
    outcomeOf(await bodyOf(client.POST('/api/v1/datasets/{id}/optimizers/runs', { params })));

  return (
    <Card
      title={title(Type)}
      note={<Badge tone={Enabled ? 'good' : 'plain'}>{Enabled ? 'On' : 'Off'}</Badge>}
      actions={
        <>
          {!Paused && can(Type === 'compaction' ? 'MODIFY' : 'MANAGE', name) && (
            <ConfirmButton
              label="Run…"
              title={`${title(Type)}: run now`}
              verb="Run now"
              change={run}
            >
              <p>{effects[Type]}</p>
            </ConfirmButton>
          )}
          {can('MANAGE', name) && (
            <ConfirmButton
              label="Edit…"
              title={`${title(Type)} settings`}
              verb="Save"
              change={save}
            >
              <Check name="Enabled" label="Run on schedule" defaultChecked={Enabled} />
              <div className="fields">
                {settings.map((setting) => (
                  <SettingField key={setting.key} setting={setting} />
                ))}
              </div>
              <p className="muted">An empty field inherits its value.</p>
            </ConfirmButton>
          )}
        </>
      }
    >
      {Warnings.map((warning) => (
        <Note key={warning} tone="warn">
          {sentence(warning)}
        </Note>
      ))}
      <Facts
        of={settings.map(({ label, value, source }) => [
          label,
          <>
            {source !== 'default' && <Badge tone="info">from {source}</Badge>}{' '}
            {show(value) || 'none'}
          </>,
        ])}
      />
    </Card>
  );
}
