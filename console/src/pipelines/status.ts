import type { Pipeline } from '../api/types';
import { compact, duration, none } from '../lib/format';

export const refetchInterval = 5000;

/** A field of the pipeline's declaration, as text. */
export function specText(pipeline: Pipeline, key: string): string {
  const value = pipeline.Spec[key];
  if (value == null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function freshness(seconds: number | null | undefined): string {
  if (seconds == null) return none;
  return seconds === 0 ? 'Up to date' : `${duration(seconds)} behind`;
}

export function throughput(recordsPerSecond: number): string {
  return `${compact(recordsPerSecond)}/s`;
}

/** What is wrong now. The last error outlasts its fault, so it counts only while that stops work. */
export function faultOf(pipeline: Pipeline): string | undefined {
  const stopped = pipeline.State !== 'running' && !pipeline.Paused;
  return (stopped ? pipeline.LastError : null) ?? pipeline.KafkaError ?? undefined;
}
