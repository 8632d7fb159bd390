import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { session, signInWithSecret, signInWithToken } from '../api/session';
import { textOf } from '../lib/forms';
import { useTitle } from '../lib/router';
import { useStore } from '../lib/store';
import { Field } from '../ui/Field';
import { ErrorNote, Note } from '../ui/States';
import logo from './logo.svg';

function signIn(form: FormData): Promise<void> {
  if (form.has('token')) return signInWithToken(textOf(form, 'token').replace(/^Bearer\s+/, ''));
  const credential = textOf(form, 'credential');
  const colon = credential.lastIndexOf(':');
  if (colon < 1) throw new Error('A credential is a name and a secret, with a colon between them');
  return signInWithSecret(credential.slice(0, colon), credential.slice(colon + 1));
}

export function SignIn() {
  useTitle('Sign in');
  const { ended } = useStore(session);
  const [byToken, setByToken] = useState(false);
  const attempt = useMutation({ mutationFn: signIn, gcTime: 0 });
  const field = byToken
    ? { name: 'token', label: 'Bearer token', hint: 'From your identity provider, or from Tarn.' }
    : {
        name: 'credential',
        label: 'Credential',
        placeholder: 'NAME:SECRET',
        hint: (
          <>
            From <code>tarn principal create</code>, or the file <code>admin.credential</code> that
            the server wrote at its first start.
          </>
        ),
      };
  return (
    <main className="sign-in">
      <form
        className="card"
        onSubmit={(event) => {
          event.preventDefault();
          attempt.mutate(new FormData(event.currentTarget));
        }}
      >
        <h1 className="brand">
          <img src={logo} alt="" />
          Sign in to Tarn
        </h1>
        {ended && <Note tone="info">Your session has ended. Sign in to go on where you were.</Note>}
        <Field
          key={field.name}
          type="password"
          autoComplete="current-password"
          required
          autoFocus
          {...field}
        />
        <ErrorNote error={attempt.error} />
        <button className="primary" disabled={attempt.isPending}>
          Sign in
        </button>
        <button
          type="button"
          className="quiet"
          onClick={() => {
            attempt.reset();
            setByToken(!byToken);
          }}
        >
          {byToken ? 'Use a credential' : 'Use a token'}
        </button>
      </form>
    </main>
  );
}
