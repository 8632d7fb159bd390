import type { Failure } from './types';

/** A request that the server refused or could not carry out. */
export class ApiError extends Error {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.Message);
    this.failure = failure;
  }
}

/** Reads a failed reply, which may be a proxy's and not Tarn's. */
export async function errorOf(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => null)) as { Error?: Failure } | null;
  return new ApiError(
    body?.Error ?? {
      Kind: 'Unavailable',
      Message: `The server answered with status ${response.status}`,
      Problems: [],
    },
  );
}

/** Whatever was thrown, in the form of the API's errors. */
export function describe(error: unknown): Failure {
  if (error instanceof ApiError) return error.failure;
  const Message = error instanceof Error ? error.message : String(error);
  return { Kind: 'Internal', Message, Problems: [] };
}

/** `fetch`, with an error that a person can act on when nothing answers. */
export async function reach(request: Request): Promise<Response> {
  try {
    return await fetch(request);
  } catch (error) {
    if (request.signal.aborted) throw error;
    throw new ApiError({
      Kind: 'Unavailable',
      Message: 'The server cannot be reached',
      Hint: 'Check that tarn serve is running, and that you are connected to its network.',
      Problems: [],
    });
  }
}
