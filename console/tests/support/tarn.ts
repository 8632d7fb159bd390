import type { Server } from './server';

/** Sets a server up, and checks its state, through the API as the administrator. */
export class Tarn {
  private constructor(
    readonly server: Server,
    private readonly token: string,
  ) {}

  static async connect(server: Server): Promise<Tarn> {
    return new Tarn(server, await tokenFor(server, server.credential));
  }

  async call<Reply>(method: string, path: string, body?: unknown): Promise<Reply> {
    const response = await fetch(`${this.server.url}/api/v1${path}`, {
      method,
      headers: { Authorization: `Bearer ${this.token}` },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return JSON.parse(text || 'null') as Reply;
  }

  /** The rows of the last statement, as text. */
  async sql(...statements: string[]): Promise<string[][]> {
    const body = { Sql: statements.join(';\n'), Cells: 'text' };
    return (await this.call<{ Rows: string[][] }>('POST', '/sql', body)).Rows;
  }

  /** Creates a principal with a role of the same name, and gives its credential. */
  async principal(name: string, ...grants: string[]): Promise<string> {
    await this.call('POST', '/roles', { Name: name });
    for (const grant of grants) await this.sql(`GRANT ${grant} TO ROLE ${name}`);
    const created = await this.call<{ Secret: string }>('POST', '/principals', {
      Name: name,
      Roles: [name],
    });
    return `${name}:${created.Secret}`;
  }

  /** Creates shop.orders, with one row in each of `files` data files and as many snapshots. */
  async orders(files: number): Promise<void> {
    await this.sql(
      'CREATE DATABASE IF NOT EXISTS shop',
      'CREATE TABLE shop.orders (id bigint, customer string)',
      ...Array.from(
        { length: files },
        (_, id) => `INSERT INTO shop.orders VALUES (${id}, 'c${id}')`,
      ),
    );
  }

  /** Declares a pipeline into shop.clicks. Without a `broker`, it has nothing to connect to. */
  async pipeline(name: string, broker?: string): Promise<void> {
    const Client = { 'bootstrap.servers': broker ?? { env: 'TARN_NO_BROKER' } };
    await this.call('POST', '/kafka-clusters', { Name: 'main', Client });
    await this.call('POST', '/pipelines', {
      Name: name,
      Cluster: 'main',
      Topic: 'clicks',
      Format: 'json',
      Table: 'shop.clicks',
      CommitInterval: '1s',
    });
  }
}

export async function tokenFor(server: Server, credential: string): Promise<string> {
  const [client_id = '', client_secret = ''] = credential.split(':');
  const response = await fetch(`${server.url}/iceberg/v1/oauth/tokens`, {
    method: 'POST',
    body: new URLSearchParams({ grant_type: 'client_credentials', client_id, client_secret }),
  });
  return ((await response.json()) as { access_token: string }).access_token;
}
