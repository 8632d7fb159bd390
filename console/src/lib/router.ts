// The address after "#" holds the whole view: a path, and its filters and pages as a query.

import { useEffect } from 'react';
import { createStore, useStore } from './store';

export type Query = Record<string, string | number | null | undefined>;

const address = createStore(location.hash);
addEventListener('hashchange', () => address.set(location.hash));

/** A link to a view. Empty values are left out. */
export function href(path: string[], query: Query = {}): string {
  const given = Object.entries(query).flatMap(([key, value]) =>
    value == null || value === '' ? [] : [[key, String(value)]],
  );
  const search = new URLSearchParams(given).toString();
  return `#/${path.map(encodeURIComponent).join('/')}${search && `?${search}`}`;
}

export function tableHref(name: string, tab?: string, query?: Query): string {
  return href(tab ? ['tables', name, tab] : ['tables', name], query);
}

export function navigate(link: string, { replace = false } = {}): void {
  if (replace) history.replaceState(null, '', link);
  else if (link !== location.hash) history.pushState(null, '', link);
  address.set(location.hash);
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function useRoute() {
  const [pathText = '', ...search] = useStore(address).slice(1).split('?');
  const path = pathText.split('/').filter(Boolean).map(decode);
  const query: Partial<Record<string, string>> = Object.fromEntries(
    new URLSearchParams(search.join('?')),
  );
  /** A link to this view with some of its query changed. */
  const linkWith = (changes: Query) => href(path, { ...query, ...changes });
  return { path, query, linkWith };
}

/** A positive whole number from the query, or undefined for anything else. */
export function positive(text: string | undefined): number | undefined {
  return text && /^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Tarn`;
  }, [title]);
}
