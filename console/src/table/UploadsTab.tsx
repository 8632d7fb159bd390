import { keepPreviousData } from '@tanstack/react-query';
import { useState } from 'react';
import { useAccess } from '../api/access';
import { api, client } from '../api/client';
import type { Dataset, Upload } from '../api/types';
import { bytes, count, sentence, title } from '../lib/format';
import { navigate, useRoute } from '../lib/router';
import { Status } from '../ui/Badge';
import { Card } from '../ui/Card';
import { ConfirmButton } from '../ui/Confirm';
import { DataTable } from '../ui/DataTable';
import { Choice, type Option } from '../ui/Field';
import { OlderPager, useBefore } from '../ui/Pager';
import { Empty, Loaded } from '../ui/States';
import { Ago } from '../ui/Time';
import { DropZone } from './DropZone';
import { ProcessButton } from './ProcessButton';

const statuses = ['pending', 'completed', 'failed'].map((status): Option => [
  status,
  title(status),
]);

export function UploadsTab({ table: { Name: name } }: { table: Dataset }) {
  const { can, caller } = useAccess();
  const { query, linkWith } = useRoute();
  const uploads = api.useQuery(
    'get',
    '/api/v1/datasets/{id}/files',
    {
      params: {
        path: { id: name },
        query: { status: query.status, before: useBefore(), limit: 50 },
      },
    },
    { placeholderData: keepPreviousData },
  );
  const inserts = can('INSERT', name);
  const mayTouch = (file: Upload) =>
    file.Status !== 'completed' && (file.Principal === caller.Name ? inserts : can('MODIFY', name));

  // The caller's own pending files start ticked. Those of others, and failed ones, take a choice.
  const [ticks, setTicks] = useState<Partial<Record<string, boolean>>>({});
  const isChosen = (file: Upload) =>
    mayTouch(file) &&
    (ticks[file.Id] ?? (file.Status === 'pending' && file.Principal === caller.Name));
  const chosen = uploads.data?.Files.filter(isChosen) ?? [];
  const keepChosen = () =>
    setTicks({ ...ticks, ...Object.fromEntries(chosen.map(({ Id }) => [Id, true])) });

  const remove = async (file: Upload) => {
    await client.DELETE('/api/v1/datasets/{id}/files/{file}', {
      params: { path: { id: name, file: file.Id } },
    });
    return `Deleted ${file.Name}`;
  };
  return (
    <>
      {inserts && <DropZone name={name} />}
      <Card
        title="Uploaded files"
        actions={
          <>
            <Choice
              bare
              label="Status"
              value={query.status ?? ''}
              options={[['', 'Any status'], ...statuses]}
              onChange={(event) => navigate(linkWith({ status: event.target.value, before: null }))}
            />
            {inserts && <ProcessButton name={name} files={chosen} onOpen={keepChosen} />}
          </>
        }
      >
        <Loaded query={uploads}>
          {({ Files, NextBefore }) => (
            <>
              <DataTable
                label="Uploaded files"
                rows={Files}
                rowKey={(file) => file.Id}
                empty={
                  <Empty
                    title={
                      query.status ? `No ${query.status} files` : 'No files have been uploaded'
                    }
                  />
                }
                columns={[
                  inserts && {
                    header: <span className="unseen">Chosen</span>,
                    className: 'tight',
                    cell: (file) =>
                      mayTouch(file) && (
                        <input
                          type="checkbox"
                          aria-label={`Choose ${file.Name}`}
                          checked={isChosen(file)}
                          onChange={(event) =>
                            setTicks({ ...ticks, [file.Id]: event.target.checked })
                          }
                        />
                      ),
                  },
                  {
                    header: 'File',
                    className: 'wrap',
                    cell: (file) => (
                      <>
                        {file.Name}
                        {file.Error && (
                          <p className="problem">
                            {sentence(file.Line ? `line ${file.Line}: ${file.Error}` : file.Error)}
                          </p>
                        )}
                      </>
                    ),
                  },
                  { header: 'Status', cell: (file) => <Status of={file.Status} /> },
                  { header: 'Size', numeric: true, cell: (file) => bytes(file.Size) },
                  { header: 'Rows', numeric: true, cell: (file) => count(file.Rows) },
                  { header: 'Snapshot', cell: (file) => <code>{file.SnapshotId}</code> },
                  { header: 'By', cell: (file) => file.Principal },
                  { header: 'Uploaded', cell: (file) => <Ago time={file.UploadTime} /> },
                  inserts && {
                    header: <span className="unseen">Actions</span>,
                    numeric: true,
                    cell: (file) =>
                      mayTouch(file) && (
                        <ConfirmButton
                          danger
                          className="link"
                          label="Delete…"
                          name={`Delete ${file.Name}`}
                          title={`Delete ${file.Name}`}
                          verb="Delete"
                          change={() => remove(file)}
                        >
                          <p>None of its rows is in the table.</p>
                        </ConfirmButton>
                      ),
                  },
                ]}
              />
              <OlderPager next={NextBefore} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
