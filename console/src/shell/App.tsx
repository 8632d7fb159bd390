import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { useState } from 'react';
import { CallerContext } from '../api/access';
import { api } from '../api/client';
import { describe } from '../api/errors';
import { session } from '../api/session';
import { useStore } from '../lib/store';
import { Loaded } from '../ui/States';
import { Toasts } from '../ui/Toasts';
import { Pages } from './Pages';
import { SignIn } from './SignIn';
import { TopBar } from './TopBar';

function createQueries() {
  return new QueryClient({
    defaultOptions: {
      // A server on loopback is there even when the browser is offline.
      queries: { refetchInterval: 30_000, retry: false, networkMode: 'always' },
      mutations: { networkMode: 'always' },
    },
  });
}

function Console() {
  const { token } = useStore(session);
  // Without a token this succeeds only on a server with --no-auth, and one try tells.
  const once = { refetchInterval: false, refetchOnWindowFocus: false } as const;
  const caller = api.useQuery('get', '/api/v1/whoami', {}, token ? {} : once);
  if (caller.data) {
    return (
      <CallerContext value={caller.data}>
        <TopBar />
        <Pages />
        <Toasts />
      </CallerContext>
    );
  }
  if (!token && caller.isError && describe(caller.error).Kind !== 'Unavailable') return <SignIn />;
  return (
    <main className="page">
      <Loaded query={caller}>{() => null}</Loaded>
    </main>
  );
}

function Session() {
  const [queries] = useState(createQueries);
  return (
    <QueryClientProvider client={queries}>
      <Console />
    </QueryClientProvider>
  );
}

export function App() {
  // Each token starts with an empty cache, so nobody sees what was read for another.
  return <Session key={useStore(session).token} />;
}
