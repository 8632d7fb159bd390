import { remember } from '../lib/store';

const key = 'tarn.theme';
const root = document.documentElement;

// The system's theme applies until one is chosen here.
root.dataset.theme = localStorage.getItem(key) ?? 'system';

export function switchTheme(): void {
  const dark =
    root.dataset.theme === 'system'
      ? matchMedia('(prefers-color-scheme: dark)').matches
      : root.dataset.theme === 'dark';
  root.dataset.theme = dark ? 'light' : 'dark';
  remember(localStorage, key, root.dataset.theme);
}
