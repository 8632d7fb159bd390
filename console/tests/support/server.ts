import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export interface Server {
  url: string;
  /** The administrator's NAME:SECRET. */
  credential: string;
  stop: () => Promise<void>;
}

/** Starts the executable that TARN names, on a new warehouse which `stop` removes. */
export async function startServer(...options: string[]): Promise<Server> {
  const executable = process.env.TARN;
  if (!executable) throw new Error('Set TARN to the path of the tarn executable');
  const warehouse = await mkdtemp(join(tmpdir(), 'tarn-console-'));
  const serve = ['serve', '--listen', '127.0.0.1:0', '--json', '--no-maintenance', ...options];
  const child = spawn(executable, ['--warehouse', warehouse, ...serve], {
    env: { ...process.env, AWS_EC2_METADATA_DISABLED: 'true', TARN_NO_BROKER: undefined },
  });
  const closed = once(child, 'close');
  let log = '';
  child.stderr.on('data', (chunk: Buffer) => (log = (log + chunk.toString()).slice(-4000)));

  const [line] = (await Promise.race([
    once(createInterface(child.stdout), 'line'),
    closed.then(() => Promise.reject(new Error(`tarn serve ended at once:\n${log}`))),
  ])) as [string];
  const started = JSON.parse(line) as { url: string; credential_file?: string | null };
  const file = started.credential_file;
  return {
    url: started.url,
    credential: file ? (await readFile(file, 'utf8')).trim() : '',
    stop: async () => {
      child.kill();
      await closed;
      await rm(warehouse, { recursive: true, force: true });
    },
  };
}
