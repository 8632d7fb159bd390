import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { describe } from '../api/errors';

import { Icon, type IconName } from './Icon';
import { Prose } from './Prose';

export function Loading() {
  return (
    <div className="skeleton" aria-busy="true" aria-label="Loading" role="progressbar">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty(props: { title: string; icon?: IconName; children?: ReactNode }) {
  return (
    <div className="empty">
      {props.icon && <Icon name={props.icon} />}
      <strong>{props.title}</strong>
      {props.children && <p>{props.children}</p>}
    </div>
  );
}

/** Shows nothing without an error. */
export function ErrorNote({ error, retry }: { error: unknown; retry?: () => void }) {
  if (!error) return null;
  const { Message, Hint, Problems } = describe(error);
  return (
    <div className="note bad" role="alert">
      <Icon name="warning" />
      <div className="grow">
        {Problems.length === 0 && (
          <p className="message">
            <Prose text={Message} />
          </p>
        )}
        {Problems.map((problem, index) => (
          <p key={index}>
            <code>{problem.Field}</code>: {problem.Message}
          </p>
        ))}
        {Hint && (
          <p className="muted">
            <Prose text={Hint} />
          </p>
        )}
      </div>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Note({ tone, children }: { tone: 'info' | 'warn'; children: ReactNode }) {
  return (
    <div className={`note ${tone}`}>
      <Icon name={tone === 'warn' ? 'warning' : 'info'} />
      <div className="grow">{children}</div>
    </div>
  );
}

interface LoadedProps<T> {
  query: UseQueryResult<T, unknown>;
  children: (data: T) => ReactNode;
}

/** A query's data, once it has come. If a refresh fails, the last data stays below the error. */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  return (
    <>
      <ErrorNote error={query.error} retry={() => void query.refetch()} />
      {query.isPending && <Loading />}
      {query.data !== undefined && children(query.data)}
    </>
  );
}
