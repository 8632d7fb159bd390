import { createStore } from '../lib/store';
import { errorOf, reach } from './errors';

const key = 'tarn.token';

/** The bearer token of this browser tab. `ended` is true once the server has stopped taking it. */
export const session = createStore({ token: sessionStorage.getItem(key), ended: false });

export function signOut(ended = false): void {
  sessionStorage.removeItem(key);
  session.set({ token: null, ended });
}

export async function signInWithToken(token: string): Promise<void> {
  const refused = new Error('The server does not accept this token');
  if (!/^[!-~]+$/.test(token)) throw refused;
  const headers = { Authorization: `Bearer ${token}` };
  const response = await reach(new Request('/api/v1/whoami', { headers }));
  if (response.status === 401) throw refused;
  if (!response.ok) throw await errorOf(response);
  sessionStorage.setItem(key, token);
  session.set({ token, ended: false });
}

/** Exchanges a credential for a token. The secret is kept nowhere. */
export async function signInWithSecret(name: string, secret: string): Promise<void> {
  const body = new URLSearchParams({
    grant_type: 'client_credentials',
    client_id: name,
    client_secret: secret,
  });
  const response = await reach(new Request('/iceberg/v1/oauth/tokens', { method: 'POST', body }));
  if ([400, 401].includes(response.status)) throw new Error('The name or the secret is wrong');
  if (!response.ok) throw await errorOf(response);
  await signInWithToken(((await response.json()) as { access_token: string }).access_token);
}
