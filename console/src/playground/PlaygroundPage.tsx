import { useCallback, useEffect, useRef, useState } from 'react';
import { useAccess } from '../api/access';
import { href, navigate, useRoute, useTitle } from '../lib/router';
import { remember } from '../lib/store';
import { Icon } from '../ui/Icon';
import { Empty } from '../ui/States';
import { Tabs } from '../ui/Tabs';
import { Browser } from './Browser';
import { Editor, type EditorHandle } from './Editor';
import { History, useHistory } from './History';
import { Results, Running } from './Results';
import { useRun } from './useRun';
import './playground.css';

const modifier = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl';

/** The editor's text. A link's `sql` fills it, and is never run by itself. */
function useDraft(principal: string) {
  const key = `tarn.draft.${principal}`;
  const { query, linkWith } = useRoute();
  const [text, setText] = useState(() => query.sql ?? sessionStorage.getItem(key) ?? '');
  const [linked, setLinked] = useState(query.sql);
  if (query.sql !== linked) {
    setLinked(query.sql);
    if (query.sql !== undefined) setText(query.sql);
  }
  useEffect(() => remember(sessionStorage, key, text), [key, text]);
  const edit = (next: string) => {
    setText(next);
    // Otherwise a reload would put the link's text over what has been typed since.
    if (query.sql !== undefined && query.sql !== next)
      navigate(linkWith({ sql: null }), { replace: true });
  };
  return [text, edit] as const;
}

export default function PlaygroundPage() {
  useTitle('Playground');
  const { caller } = useAccess();
  const { query, linkWith } = useRoute();
  const editor = useRef<EditorHandle>(null);
  const [sql, setSql] = useDraft(caller.Name);
  const history = useHistory(caller.Name);
  const { last, startedAt, start, cancel } = useRun(history.add);
  const showsHistory = query.tab === 'history';
  const running = startedAt !== undefined;

  const insert = useCallback((text: string) => editor.current?.insert(text), []);
  const run = () => {
    navigate(href(['playground'], { sql: sql.length < 8000 ? sql : null }), { replace: true });
    start(editor.current?.script() ?? sql);
  };
  const output = () => {
    if (showsHistory) return <History entries={history.entries} onPick={setSql} />;
    if (running) return <Running since={startedAt} />;
    if (last) return <Results key={last.id} run={last} />;
    return (
      <Empty icon="table" title="Results appear here">
        Queries run with your own grants. With text selected, only that runs.
      </Empty>
    );
  };
  return (
    <div className="playground">
      <Browser insert={insert} />
      <div className="workspace">
        <div className="card query">
          <header>
            <h1>Playground</h1>
            <span className="muted grow">
              <kbd>{modifier} Enter</kbd> runs, <kbd>Ctrl Space</kbd> completes
            </span>
            {running && <button onClick={cancel}>Cancel</button>}
            <button className="primary" disabled={running || !sql.trim()} onClick={run}>
              <Icon name="play" />
              Run
            </button>
          </header>
          <Editor ref={editor} value={sql} onChange={setSql} onRun={run} />
        </div>
        <section className="card output" aria-label="Output">
          <header>
            <Tabs
              label="Output"
              tabs={[
                { label: 'Results', href: linkWith({ tab: null }), current: !showsHistory },
                { label: 'History', href: linkWith({ tab: 'history' }), current: showsHistory },
              ]}
            />
            <span className="grow" />
            {showsHistory && history.entries.length > 0 && (
              <button className="link" onClick={history.clear}>
                Clear history
              </button>
            )}
          </header>
          {output()}
        </section>
      </div>
    </div>
  );
}
