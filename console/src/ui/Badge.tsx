import type { ReactNode } from 'react';
import { title } from '../lib/format';

export type Tone = 'plain' | 'good' | 'info' | 'warn' | 'bad';

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

const tones: Partial<Record<string, Tone>> = {
  running: 'good',
  succeeded: 'good',
  completed: 'good',
  pending: 'info',
  paused: 'warn',
  degraded: 'warn',
  retrying: 'bad',
  failed: 'bad',
};

/** The state of a pipeline, a run or an upload. */
export function Status({ of }: { of: string }) {
  return <Badge tone={tones[of]}>{title(of)}</Badge>;
}
