import { useAccess } from '../api/access';
import { api, bodyOf, client, onTable } from '../api/client';
import type { Dataset, Optimizer } from '../api/types';
import { useChange } from '../api/useChange';
import { Icon } from '../ui/Icon';
import { ErrorNote, Loaded, Note } from '../ui/States';
import { OptimizerCard } from './OptimizerCard';
import { Runs } from './Runs';

function PauseSwitch({ name, paused }: { name: string; paused: boolean }) {
  const manages = useAccess().can('MANAGE', name);
  const toggle = useChange(async () => {
    const route = `/api/v1/datasets/{id}/maintenance/${paused ? 'resume' : 'pause'}` as const;
    const { Paused } = await bodyOf(client.POST(route, onTable(name)));
    if (!paused) return 'Maintenance paused';
    return Paused ? 'Maintenance is still paused for all tables' : 'Maintenance resumed';
  });
  return (
    <>
      <div className="row">
        <div className="grow">
          {paused ? (
            <Note tone="warn">Maintenance is paused. No optimizer runs on this table.</Note>
          ) : (
            <p className="muted">
              A setting comes from the table, a property, a namespace or the catalog, or else is the
              default.
            </p>
          )}
        </div>
        {manages && (
          <button disabled={toggle.isPending} onClick={() => toggle.mutate()}>
            <Icon name={paused ? 'play' : 'pause'} />
            {paused ? 'Resume maintenance' : 'Pause maintenance'}
          </button>
        )}
      </div>
      <ErrorNote error={toggle.error} />
    </>
  );
}

export function OptimizersTab({ table }: { table: Dataset }) {
  // The route's reply depends on its query, so the document leaves it untyped.
  const optimizers = api.useQuery('get', '/api/v1/datasets/{id}/optimizers', onTable(table.Name), {
    select: (reply) => (reply as { Optimizers: Optimizer[] }).Optimizers,
  });
  return (
    <>
      <Loaded query={optimizers}>
        {(all) => (
          <>
            <PauseSwitch name={table.Name} paused={all.some((optimizer) => optimizer.Paused)} />
            <div className="columns thirds level">
              {all.map((optimizer) => (
                <OptimizerCard key={optimizer.Type} name={table.Name} optimizer={optimizer} />
              ))}
            </div>
          </>
        )}
      </Loaded>
      <Runs name={table.Name} />
    </>
  );
}
