import { useAccess } from '../api/access';
import { session, signOut } from '../api/session';
import { useRoute } from '../lib/router';
import { useStore } from '../lib/store';
import { Icon } from '../ui/Icon';
import { Tabs } from '../ui/Tabs';
import logo from './logo.svg';
import { switchTheme } from './theme';

export function TopBar() {
  const { caller, canCreate } = useAccess();
  const { token } = useStore(session);
  const [section = 'tables'] = useRoute().path;
  return (
    <header className="top-bar">
      <button className="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip to the page
      </button>
      <span className="brand">
        <img src={logo} alt="" />
        Tarn
      </span>
      <Tabs
        label="Sections"
        tabs={[
          { label: 'Tables', href: '#/', current: section === 'tables' },
          { label: 'Playground', href: '#/playground', current: section === 'playground' },
          { label: 'Pipelines', href: '#/pipelines', current: section === 'pipelines' },
        ]}
      />
      <span className="grow" />
      {canCreate && (
        <a className="button" href="#/new">
          <Icon name="plus" />
          New dataset
        </a>
      )}
      <button
        className="quiet"
        aria-label="Switch theme"
        title="Switch theme"
        onClick={switchTheme}
      >
        <Icon name="theme" />
      </button>
      <span className="caller clip" title={`Roles: ${caller.Roles.join(', ') || 'none'}`}>
        {caller.Name}
      </span>
      {token && (
        <button className="quiet" onClick={() => signOut()}>
          Sign out
        </button>
      )}
    </header>
  );
}
