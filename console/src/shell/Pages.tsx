import { Component, lazy, Suspense, useEffect, useRef, type ReactNode } from 'react';
import { NewDatasetPage } from '../create/NewDatasetPage';
import { useRoute, useTitle } from '../lib/router';
import { OverviewPage } from '../overview/OverviewPage';
import { PipelinePage } from '../pipelines/PipelinePage';
import { PipelinesPage } from '../pipelines/PipelinesPage';
import { TablePage } from '../table/TablePage';
import { Empty, ErrorNote, Loading } from '../ui/States';

const PlaygroundPage = lazy(() => import('../playground/PlaygroundPage'));

function NotFound() {
  useTitle('Not found');
  return (
    <Empty icon="search" title="There is no such page">
      <a href="#/">Go to the overview</a>
    </Empty>
  );
}

function pageAt([section, name, tab]: string[]): ReactNode {
  if (section === undefined) return <OverviewPage />;
  if (section === 'tables' && name) return <TablePage id={name} tab={tab} />;
  if (section === 'new') return <NewDatasetPage way={name} />;
  if (section === 'playground') return <PlaygroundPage />;
  if (section === 'pipelines') return name ? <PipelinePage name={name} /> : <PipelinesPage />;
  return <NotFound />;
}

/** Keeps the top bar when a page breaks, as when an upgrade has replaced a chunk that it needs. */
class Boundary extends Component<{ children: ReactNode }, { error: unknown }> {
  state = { error: null };

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  render() {
    const error: unknown = this.state.error;
    return error ? (
      <ErrorNote error={error} retry={() => location.reload()} />
    ) : (
      this.props.children
    );
  }
}

export function Pages() {
  const { path } = useRoute();
  const page = path.slice(0, path[0] === 'new' ? 1 : 2).join('/');
  const main = useRef<HTMLElement>(null);
  const shown = useRef(page);
  // A new page starts at its top, for the eye and for the keyboard.
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement))
      main.current?.focus({ preventScroll: true });
  }, [page]);
  return (
    <main ref={main} tabIndex={-1}>
      <Boundary key={page}>
        <Suspense fallback={<Loading />}>{pageAt(path)}</Suspense>
      </Boundary>
    </main>
  );
}
