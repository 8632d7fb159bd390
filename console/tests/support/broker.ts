import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** Starts a Kafka broker with the topic `clicks`. It needs the environment of `./dev`. */
export async function startBroker() {
  const child = spawn('python', ['-m', 'tests.harness.lone_broker'], {
    cwd: new URL('../../..', import.meta.url),
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => {
    const line = await lines.next();
    if (line.done) throw new Error('The broker has ended');
    return line.value;
  };
  return {
    address: await nextLine(),
    send: async (records: number) => {
      child.stdin.write(`${records}\n`);
      await nextLine();
    },
    stop: async () => {
      child.stdin.end();
      await closed;
    },
  };
}
