/** A name from the API, which wraps each of the two quote characters in the other. */
export function plainName(name: string): string {
  return name.replace(/`"`|"`"/g, (wrapped) => wrapped.charAt(1));
}

/** A table's namespace and its own name. Neither a name nor a level can hold a dot. */
export function splitName(name: string): [namespace: string, table: string] {
  const levels = plainName(name).split('.');
  return [levels.slice(0, -1).join('.'), levels.at(-1) ?? ''];
}

// Words that DuckDB does not take as a bare name everywhere.
const reserved = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by
  case cast check collate collation column concurrently constraint create cross default deferrable
  desc describe distinct do else end except false fetch for foreign freeze from full glob group
  having ilike in initially inner intersect into is isnull join lambda lateral leading left like
  limit natural not notnull null offset on only or order outer overlaps pivot pivot_longer
  pivot_wider placing positional primary qualify references returning right select semi show
  similar some summarize symmetric table tablesample then to trailing true union unique unpack
  unpivot using variadic verbose when where window with`.split(/\s+/),
);

/** One name in SQL, whatever it holds. */
export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A dotted name for a statement that the console runs itself. */
export function quotePath(name: string): string {
  return plainName(name).split('.').map(quote).join('.');
}

/** One name for a person to read and edit, so quoted only where it has to be. */
export function spell(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !reserved.has(name.toLowerCase()) ? name : quote(name);
}

export function spellPath(name: string): string {
  return plainName(name).split('.').map(spell).join('.');
}
