import { useQuery } from '@tanstack/react-query';
import { memo, useState, type ReactNode } from 'react';
import { count } from '../lib/format';
import { spell, spellPath } from '../lib/names';
import { useSettled } from '../lib/useSettled';
import { Icon } from '../ui/Icon';
import { SearchBox } from '../ui/SearchBox';
import { Loaded } from '../ui/States';
import { columnsQuery, namespacesQuery, searchQuery, tablesQuery } from './catalog';

const batch = 200;

interface Inserts {
  insert: (text: string) => void;
}

function Branch({
  label,
  action,
  children,
}: {
  label: string;
  action?: ReactNode;
  children: ReactNode;
}) {
  const [open, setOpen] = useState(false);
  return (
    <li>
      <div className="node">
        <button className="grow" aria-expanded={open} title={label} onClick={() => setOpen(!open)}>
          <Icon name="chevron" />
          <span className="clip">{label}</span>
        </button>
        {action}
      </div>
      {open && children}
    </li>
  );
}

function List<T>({
  of,
  empty,
  children,
}: {
  of: T[];
  empty: string;
  children: (item: T) => ReactNode;
}) {
  const [shown, setShown] = useState(batch);
  return (
    <ul>
      {of.length === 0 && <li className="muted nothing">{empty}</li>}
      {of.slice(0, shown).map(children)}
      {of.length > shown && (
        <li className="nothing">
          <button className="link" onClick={() => setShown(shown + batch)}>
            Show more of {count(of.length)}
          </button>
        </li>
      )}
    </ul>
  );
}

function Columns({ table, insert }: { table: string } & Inserts) {
  return (
    <Loaded query={useQuery(columnsQuery(table))}>
      {(columns) => (
        <List of={columns} empty="No columns">
          {({ name, type }) => (
            <li key={name} className="node">
              <button
                className="grow column"
                title={`${name} ${type}`}
                onClick={() => insert(spell(name))}
              >
                <span className="clip">{name}</span> <code className="clip muted">{type}</code>
              </button>
            </li>
          )}
        </List>
      )}
    </Loaded>
  );
}

function Table({ name, label, insert }: { name: string; label: string } & Inserts) {
  const action = (
    <button
      className="insert"
      aria-label={`Insert ${name}`}
      title="Insert the name"
      onClick={() => insert(spellPath(name))}
    >
      <Icon name="plus" />
    </button>
  );
  return (
    <Branch label={label} action={action}>
      <Columns table={name} insert={insert} />
    </Branch>
  );
}

function Tables({ namespace, insert }: { namespace: string } & Inserts) {
  return (
    <Loaded query={useQuery(tablesQuery(namespace))}>
      {(tables) => (
        <List of={tables} empty="No tables">
          {(table) => (
            <Table key={table} name={`${namespace}.${table}`} label={table} insert={insert} />
          )}
        </List>
      )}
    </Loaded>
  );
}

/** Memoized, so that typing in the editor does not draw the tree again. */
export const Browser = memo(function Browser({ insert }: Inserts) {
  const [search, setSearch] = useState('');
  const wanted = useSettled(search.trim());
  const namespaces = useQuery(namespacesQuery);
  const found = useQuery({ ...searchQuery(wanted), enabled: wanted !== '' });
  return (
    <aside className="browser" aria-label="Table browser">
      <SearchBox label="Find a table" value={search} onChange={setSearch} />
      <div className="tree">
        <Loaded query={wanted ? found : namespaces}>
          {(names) => (
            <List of={names} empty={wanted ? 'No table matches' : 'No namespaces yet'}>
              {(name) =>
                wanted ? (
                  <Table key={name} name={name} label={name} insert={insert} />
                ) : (
                  <Branch key={name} label={name}>
                    <Tables namespace={name} insert={insert} />
                  </Branch>
                )
              }
            </List>
          )}
        </Loaded>
      </div>
    </aside>
  );
});
