import { duration, none, timestamp } from '../lib/format';
import { createStore, useStore } from '../lib/store';

const clock = createStore(Date.now());
setInterval(() => clock.set(Date.now()), 15_000);

/** How long ago something was, kept current while the page stays open. */
export function Ago({ time }: { time: string | null | undefined }) {
  const now = useStore(clock);
  if (!time) return <span className="muted">{none}</span>;
  const seconds = (now - Date.parse(time)) / 1000;
  return (
    <time dateTime={time} title={timestamp(time)}>
      {seconds < 60 ? 'just now' : `${duration(seconds)} ago`}
    </time>
  );
}

export function Timestamp({ time }: { time: string }) {
  return <time dateTime={time}>{timestamp(time)}</time>;
}
