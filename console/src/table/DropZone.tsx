import { useRef, useState } from 'react';
import { client } from '../api/client';
import { useChange } from '../api/useChange';
import { bytes, plural } from '../lib/format';
import { Icon } from '../ui/Icon';
import { ErrorNote } from '../ui/States';

export function DropZone({ name }: { name: string }) {
  const picker = useRef<HTMLInputElement>(null);
  const [over, setOver] = useState(false);
  const [progress, setProgress] = useState('');
  const upload = useChange(async (files: File[]) => {
    for (const [index, file] of files.entries()) {
      setProgress(`Uploading ${file.name} (${bytes(file.size)}), ${index + 1} of ${files.length}…`);
      await client.POST('/api/v1/datasets/{id}/files', {
        params: { path: { id: name }, query: { name: file.name } },
        headers: { 'Content-Type': 'application/octet-stream' },
        // The browser streams the file from disk, in place of the text that the type asks for.
        body: file.name,
        bodySerializer: () => file,
      });
    }
    return `Uploaded ${plural(files.length, 'file')}`;
  });
  const take = (files: FileList | null) => {
    if (files?.length && !upload.isPending) upload.mutate([...files]);
  };
  return (
    <>
      <div
        className={over ? 'drop-zone over' : 'drop-zone'}
        onDragOver={(event) => {
          event.preventDefault();
          setOver(true);
        }}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => {
          event.preventDefault();
          setOver(false);
          take(event.dataTransfer.files);
        }}
      >
        <p className="muted" aria-live="polite">
          {upload.isPending
            ? progress
            : 'Drop CSV, TSV, JSON or Parquet files here. They wait until you process them.'}
        </p>
        <button disabled={upload.isPending} onClick={() => picker.current?.click()}>
          <Icon name="upload" />
          Choose files
        </button>
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={(event) => {
            take(event.target.files);
            event.target.value = '';
          }}
        />
      </div>
      <ErrorNote error={upload.error} />
    </>
  );
}
