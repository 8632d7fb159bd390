import type { Completion, CompletionSource } from '@codemirror/autocomplete';
import { syntaxTree } from '@codemirror/language';
import type { QueryClient } from '@tanstack/react-query';
import { spell, spellPath, splitName } from '../lib/names';
import { columnsQuery, namespacesQuery, searchQuery, tablesQuery } from './catalog';

const name = String.raw`(?:[\p{L}_][\p{L}\d_]*|"(?:[^"]|"")+")`;
const beingTyped = new RegExp(String.raw`((?:${name}\.)*)([\p{L}\d_]*)$`, 'u');
const mention = new RegExp(
  String.raw`\b(?:from|join|into|update|table|using)\s+(${name}(?:\.${name})+)(?:\s+(?:as\s+)?(?!(?:join|using)\b)(${name}))?`,
  'giu',
);

/** `"a b".c` as `a b.c`. */
function unquote(path: string): string {
  return path.replace(/"((?:[^"]|"")*)"/g, (_, inner: string) => inner.replaceAll('""', '"'));
}

const same = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** Completes namespaces, tables, and the columns of the tables that the script names. */
export function completeNames(queries: QueryClient): CompletionSource {
  // A half-typed script names tables that do not exist, which is no error.
  const orNone = <T>(list: Promise<T[]>) => list.catch((): T[] => []);
  const option = (label: string, type: string, detail = type): Completion => ({
    label,
    type,
    detail,
    apply: spellPath(label),
    boost: type === 'column' ? 2 : 1,
  });
  const columnsOf = async (table: string) =>
    (await orNone(queries.query(columnsQuery(table)))).map((column) => ({
      ...option(column.name, 'column', column.type),
      apply: spell(column.name),
    }));

  return async ({ state, pos, explicit }) => {
    if (/String|Comment/.test(syntaxTree(state).resolveInner(pos, -1).name)) return null;
    const before = state.sliceDoc(Math.max(state.doc.lineAt(pos).from, pos - 300), pos);
    const [, prefix = '', word = ''] = beingTyped.exec(before) ?? [];
    if ((!prefix && !word && !explicit) || /^\d/.test(word)) return null;

    const parent = unquote(prefix.slice(0, -1));
    const namespaces = await orNone(queries.query(namespacesQuery));
    const mentioned = [...state.doc.toString().matchAll(mention)].map(([, table = '', alias]) => ({
      table: unquote(table),
      alias: alias ? unquote(alias) : '',
    }));

    const lists: Promise<Completion[]>[] = mentioned
      .filter(
        ({ table, alias }) =>
          !parent || [alias, table, splitName(table)[1]].some((each) => same(each, parent)),
      )
      .map(({ table }) => columnsOf(table));
    if (namespaces.some((namespace) => same(namespace, parent))) {
      lists.push(
        orNone(queries.query(tablesQuery(parent))).then((tables) =>
          tables.map((table) => option(table, 'table')),
        ),
      );
    } else if (!parent && word && /\b(from|join|into|update|table)\s+\S*$/i.test(before)) {
      lists.push(
        orNone(queries.query(searchQuery(word))).then((tables) =>
          tables.map((table) => option(table, 'table')),
        ),
      );
    }
    const children = namespaces
      .map(splitName)
      .filter(([above]) => same(above, parent))
      .map(([, level]) => option(level, 'namespace'));
    return {
      from: pos - word.length,
      options: [...children, ...(await Promise.all(lists)).flat()],
    };
  };
}
