import { useState } from 'react';
import { useAccess } from '../api/access';
import { bodyOf, client, onTable } from '../api/client';
import type { Upload } from '../api/types';
import { bytes, plural } from '../lib/format';
import { listOf, textOf } from '../lib/forms';
import { Confirm } from '../ui/Confirm';
import { Check, Choice, Field } from '../ui/Field';
import { Note } from '../ui/States';

async function processFiles(name: string, files: Upload[], form: FormData): Promise<string> {
  const given = (key: string) => textOf(form, key) || undefined;
  const body = {
    FileIds: files.map((file) => file.Id),
    Mode: given('Mode'),
    Input: given('Input'),
    Delimiter: given('Delimiter'),
    Encoding: given('Encoding'),
    Decimal: given('Decimal'),
    DateOrder: given('DateOrder'),
    Skip: Number(given('Skip')) || undefined,
    Nulls: given('Nulls') ? listOf(textOf(form, 'Nulls')) : undefined,
    NoHeader: form.has('NoHeader'),
    IgnoreExtraColumns: form.has('IgnoreExtraColumns'),
  };
  const { Files } = await bodyOf(
    client.POST('/api/v1/datasets/{id}/files/process', { ...onTable(name), body }),
  );
  const failed = Files.find((file) => file.Status === 'failed');
  if (failed) throw new Error(`Nothing was loaded: ${failed.Error ?? `${failed.Name} failed`}`);
  const rows = Files.reduce((sum, file) => sum + (file.Rows ?? 0), 0);
  return `Loaded ${plural(rows, 'row')} from ${plural(Files.length, 'file')}`;
}

function ReadingOptions() {
  const detect: [string, string] = ['', 'Detect'];
  return (
    <details>
      <summary>How to read the files</summary>
      <div className="fields reading">
        <Choice name="Input" label="Input" options={[detect, 'csv', 'tsv', 'json', 'parquet']} />
        <Field name="Delimiter" label="Delimiter" placeholder="Detect" />
        <Field name="Encoding" label="Encoding" placeholder="Detect" />
        <Field name="Skip" label="Lines to skip" type="number" min={0} />
        <Choice
          name="Decimal"
          label="Decimal mark"
          options={[detect, ['.', 'Point'], [',', 'Comma']]}
        />
        <Choice
          name="DateOrder"
          label="Date order"
          options={[detect, ['dmy', 'Day first'], ['mdy', 'Month first']]}
        />
        <Field name="Nulls" label="Texts that mean null" placeholder="NA, none" />
        <div>
          <Check name="NoHeader" label="There is no header line" />
          <Check name="IgnoreExtraColumns" label="Ignore extra columns" />
        </div>
      </div>
    </details>
  );
}

function Process({ name, files, onClose }: { name: string; files: Upload[]; onClose: () => void }) {
  const mayReplace = useAccess().can('MODIFY', name);
  const [replace, setReplace] = useState(false);
  const size = bytes(files.reduce((sum, file) => sum + file.Size, 0));
  return (
    <Confirm
      title={`Process ${plural(files.length, 'file')}`}
      verb={replace ? 'Replace all rows' : 'Append rows'}
      danger={replace}
      change={(form) => processFiles(name, files, form)}
      onClose={onClose}
    >
      <p>
        Loads {size} into {name} in one commit. If any file fails, nothing changes.
      </p>
      {mayReplace && (
        <Choice
          name="Mode"
          label="Mode"
          options={[
            ['append', 'Append to the table'],
            ['replace', "Replace the table's rows"],
          ]}
          onChange={(event) => setReplace(event.target.value === 'replace')}
        />
      )}
      {replace && <Note tone="warn">The rows of these files will be the table's only rows.</Note>}
      <ReadingOptions />
    </Confirm>
  );
}

export function ProcessButton({
  name,
  files,
  onOpen,
}: {
  name: string;
  files: Upload[];
  onOpen: () => void;
}) {
  const [batch, setBatch] = useState<Upload[]>();
  return (
    <>
      <button
        className="primary"
        disabled={files.length === 0}
        onClick={() => {
          onOpen();
          setBatch(files);
        }}
      >
        {files.length === 0 ? 'Process…' : `Process ${plural(files.length, 'file')}…`}
      </button>
      {batch && <Process name={name} files={batch} onClose={() => setBatch(undefined)} />}
    </>
  );
}
