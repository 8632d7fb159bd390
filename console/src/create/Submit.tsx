import { ErrorNote } from '../ui/States';
import type { useCreate } from './useCreate';

export function Submit({ create }: { create: ReturnType<typeof useCreate> }) {
  return (
    <>
      <ErrorNote error={create.error} />
      <div>
        <button className="primary" disabled={create.isPending}>
          Create dataset
        </button>
      </div>
    </>
  );
}
