import createFetchClient from 'openapi-fetch';
import createQueryHooks from 'openapi-react-query';
import { errorOf, reach } from './errors';
import type { paths } from './schema';
import { session, signOut } from './session';

/** Sends a request as the caller, and throws an ApiError unless it succeeds. */
export async function send(request: Request): Promise<Response> {
  const { token } = session.get();
  if (token) request.headers.set('Authorization', `Bearer ${token}`);
  const response = await reach(request);
  // A late reply to an earlier token must not end the present session.
  if (response.status === 401 && token && token === session.get().token) signOut(true);
  if (!response.ok) throw await errorOf(response);
  return response;
}

export const client = createFetchClient<paths>({ fetch: send });
export const api = createQueryHooks(client);

/** The body of a reply from `client`. */
export async function bodyOf<T>(reply: Promise<{ data?: T }>): Promise<T> {
  const { data } = await reply;
  if (data === undefined) throw new Error('The server sent an empty reply');
  return data;
}

/** The options of a request to a route under /datasets/{id}. */
export function onTable(id: string) {
  return { params: { path: { id } } };
}
