import { useState } from 'react';
import { api } from '../api/client';
import { count, title } from '../lib/format';
import { href, tableHref } from '../lib/router';
import { Badge } from '../ui/Badge';
import { Card } from '../ui/Card';
import { Icon } from '../ui/Icon';
import { Prose } from '../ui/Prose';
import { ErrorNote } from '../ui/States';
import { Ago } from '../ui/Time';

const folded = 3;

const causes: Partial<Record<string, string>> = {
  contract: 'Broken contract',
  record: 'Bad record',
  topic: 'Wrong topic',
  table: 'Unusable table',
  offsets: 'Lost offsets',
  optimizer: 'Failed optimizer',
  connection: 'No connection',
  delivery: 'Failed delivery',
};

/** The alerts that are firing, of one pipeline or of everything. Without any it shows nothing. */
export function Alerts({ pipeline }: { pipeline?: string }) {
  const [all, setAll] = useState(false);
  const query = api.useQuery('get', '/api/v1/alerts', {}, { refetchInterval: 10_000 });
  const alerts =
    query.data?.Alerts.filter((alert) => !pipeline || alert.Pipeline === pipeline) ?? [];
  if (query.isLoadingError)
    return <ErrorNote error={query.error} retry={() => void query.refetch()} />;
  if (alerts.length === 0) return null;
  return (
    <Card
      title="Alerts"
      note={`${count(alerts.length)} firing`}
      actions={
        (!pipeline || alerts.length > folded) && (
          <button className="link" aria-expanded={all} onClick={() => setAll(!all)}>
            {all ? 'Show less' : 'Show in full'}
          </button>
        )
      }
    >
      <ul className="items">
        {(all ? alerts : alerts.slice(0, folded)).map((alert) => (
          <li key={alert.Id} className="bad">
            <Icon name="warning" />
            <div className="grow">
              <p>
                <strong>{causes[alert.Cause] ?? title(alert.Cause)}</strong>
                {alert.Pipeline && (
                  <>
                    {' in pipeline '}
                    <a href={href(['pipelines', alert.Pipeline])}>{alert.Pipeline}</a>
                  </>
                )}
                {alert.Table && (
                  <>
                    {' on '}
                    <a href={tableHref(alert.Table)}>{alert.Table}</a>
                  </>
                )}
              </p>
              <p className={pipeline || all ? 'muted' : 'muted clip'} title={alert.Summary}>
                <Prose text={alert.Summary} />
              </p>
            </div>
            <Badge>
              {alert.Delivered ? 'Sent to' : 'Not sent to'}{' '}
              {alert.Route === 'owner' ? (alert.Owner ?? 'the owner') : 'the platform'}
            </Badge>
            <span className="muted">
              <Ago time={alert.Since} />
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
