import { useState } from 'react';
import { useAccess } from '../api/access';
import type { Finding } from '../api/types';
import { sentence, title } from '../lib/format';
import { tableHref } from '../lib/router';
import { Card } from '../ui/Card';
import { Icon } from '../ui/Icon';
import { Empty } from '../ui/States';
import { Remedy, type Action } from './Remedy';

// Where to look for a finding that no single request mends.
const places: Partial<Record<string, string>> = {
  settings: 'optimizers',
  'failed-run': 'optimizers',
  freshness: 'snapshots',
  'partition-skew': 'partitions',
};

export function Findings({ name, findings }: { name: string; findings: Finding[] }) {
  const { can, isAdministrator } = useAccess();
  const [chosen, choose] = useState<Action>();
  return (
    <Card title="Findings">
      {findings.length === 0 && (
        <Empty icon="check" title="Nothing needs attention">
          Files, deletes, snapshots and manifests are all in good order.
        </Empty>
      )}
      <ul className="items">
        {findings.map(({ Check, Severity, Message, Remedy: advice, Action: action }, index) => {
          const place = places[Check];
          const warning = Severity === 'warning';
          return (
            <li key={index} className={warning ? 'warn' : 'info'}>
              <Icon name={warning ? 'warning' : 'info'} />
              <div className="grow">
                <p>
                  <span className="unseen">{warning ? 'Warning: ' : 'Note: '}</span>
                  <strong className="check-name">{title(Check)}</strong> {sentence(Message)}
                </p>
                <p className="muted">{sentence(action?.Effect ?? advice)}</p>
              </div>
              {place && <a href={tableHref(name, place)}>See {place}</a>}
              {(Check === 'freshness' || Check === 'pipeline') && (
                <a href="#/pipelines">See pipelines</a>
              )}
              {action &&
                ((action.OnWarehouse ? isAdministrator : can(action.Privilege, name)) ? (
                  <button
                    className={warning ? 'primary' : undefined}
                    onClick={() => choose(action)}
                  >
                    {action.Label}…
                  </button>
                ) : (
                  <span className="muted">
                    Needs {action.OnWarehouse ? 'an administrator' : action.Privilege}
                  </span>
                ))}
            </li>
          );
        })}
      </ul>
      {chosen && <Remedy name={name} action={chosen} onClose={() => choose(undefined)} />}
    </Card>
  );
}
