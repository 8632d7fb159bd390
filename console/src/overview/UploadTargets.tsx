import { useAccess } from '../api/access';
import { api } from '../api/client';
import { tableHref } from '../lib/router';
import { Card } from '../ui/Card';

/** The overview has only tables that the caller may read, and INSERT does not include SELECT. */
export function UploadTargets() {
  const { caller, can } = useAccess();
  const datasets = api.useQuery(
    'get',
    '/api/v1/datasets',
    { params: { query: { limit: 1000 } } },
    { enabled: caller.Grants.some((grant) => grant.Privilege === 'INSERT') },
  );
  const targets = datasets.data?.Datasets.filter(({ Name }) => !can('SELECT', Name)) ?? [];
  if (targets.length === 0) return null;
  return (
    <Card title="Upload only" note="You may add files to these, but not read them">
      <ul className="items">
        {targets.map(({ Name }) => (
          <li key={Name}>
            <a href={tableHref(Name, 'uploads')}>{Name}</a>
          </li>
        ))}
      </ul>
    </Card>
  );
}
