import type { MouseEvent } from 'react';
import { count } from '../lib/format';
import { navigate, positive, useRoute } from '../lib/router';

interface Page {
  offset: number;
  limit: number;
  /** Goes to a page, counted from 1. */
  turnTo: (page: number) => void;
}

/** The page that the address names in `key`. */
export function usePage(limit: number, key = 'page'): Page {
  const { query, linkWith } = useRoute();
  return {
    offset: ((positive(query[key]) ?? 1) - 1) * limit,
    limit,
    turnTo: (page) => navigate(linkWith({ [key]: page > 1 ? page : null })),
  };
}

/** A new page is read from its top, and the buttons are at its bottom. */
function showTop(event: MouseEvent) {
  const card = event.currentTarget.closest('.card');
  const turned = event.target instanceof HTMLButtonElement;
  if (turned && card && card.getBoundingClientRect().top < 0) card.scrollIntoView();
}

export function Pager({ page: { offset, limit, turnTo }, total }: { page: Page; total: number }) {
  if (offset === 0 && total <= limit) return null;
  const current = offset / limit + 1;
  const last = Math.max(Math.ceil(total / limit), 1);
  return (
    <nav className="pager" aria-label="Pages" onClick={showTop}>
      <span className="muted grow">
        {offset < total
          ? `${count(offset + 1)}–${count(Math.min(offset + limit, total))} of ${count(total)}`
          : 'This page is past the end'}
      </span>
      <button disabled={current === 1} onClick={() => turnTo(Math.min(current - 1, last))}>
        Previous
      </button>
      <button disabled={current >= last} onClick={() => turnTo(current + 1)}>
        Next
      </button>
    </nav>
  );
}

/** Where a list that runs from new to old starts, if not at the newest. */
export function useBefore(): number | undefined {
  return positive(useRoute().query.before);
}

export function OlderPager({ next }: { next: number | null | undefined }) {
  const { linkWith } = useRoute();
  const before = useBefore();
  if (!before && !next) return null;
  return (
    <nav className="pager" aria-label="Pages" onClick={showTop}>
      <span className="grow" />
      <button disabled={!before} onClick={() => navigate(linkWith({ before: null }))}>
        Newest
      </button>
      <button disabled={!next} onClick={() => navigate(linkWith({ before: next }))}>
        Older
      </button>
    </nav>
  );
}
