import type { KeyboardEvent } from 'react';

interface TabsProps {
  label: string;
  tabs: { label: string; href: string; current: boolean }[];
  className?: 'tabs' | 'segments';
}

function moveFocus(event: KeyboardEvent) {
  if (event.altKey || event.metaKey) return;
  const from = event.target as HTMLElement;
  const to = { ArrowRight: from.nextElementSibling, ArrowLeft: from.previousElementSibling }[
    event.key
  ];
  if (to instanceof HTMLElement) to.focus();
}

/** Links to sibling views, which the arrow keys move between. */
export function Tabs({ label, tabs, className = 'tabs' }: TabsProps) {
  return (
    <nav className={className} aria-label={label} onKeyDown={moveFocus}>
      {tabs.map((tab) => (
        <a key={tab.label} href={tab.href} aria-current={tab.current ? 'page' : undefined}>
          {tab.label}
        </a>
      ))}
    </nav>
  );
}
