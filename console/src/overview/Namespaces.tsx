import type { Overview } from '../api/types';
import { bytes, count } from '../lib/format';
import { useRoute } from '../lib/router';

export function Namespaces({ namespaces }: { namespaces: Overview['Namespaces'] }) {
  const { query, linkWith } = useRoute();
  const link = (namespace?: string) => ({
    href: linkWith({ namespace, page: null }),
    'aria-current': query.namespace === namespace,
  });
  return (
    <nav className="namespaces" aria-label="Namespaces">
      <a {...link()}>All tables</a>
      {namespaces.length > 0 && <h2>Namespaces</h2>}
      {namespaces.map(({ Name, Tables, NeedAttention, Bytes }) => (
        <a key={Name} {...link(Name)} title={`${Name}: ${bytes(Bytes)}`}>
          <span className="grow clip">{Name}</span>
          {NeedAttention > 0 && (
            <i className="fill-warn" role="img" aria-label={`${NeedAttention} need attention`} />
          )}
          <span className="muted">{count(Tables)}</span>
        </a>
      ))}
    </nav>
  );
}
