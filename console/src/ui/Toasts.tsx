import { createStore, useStore } from '../lib/store';
import { Icon, type IconName } from './Icon';

const toast = createStore<{ text: string; icon: IconName } | null>(null);

/** Says for a few seconds how something has ended. */
export function notify(text: string, icon: IconName = 'check'): void {
  const shown = { text, icon };
  toast.set(shown);
  setTimeout(
    () => {
      if (toast.get() === shown) toast.set(null);
    },
    icon === 'check' ? 6000 : 30_000,
  );
}

export function Toasts() {
  const shown = useStore(toast);
  return (
    <div className="toasts" role="status">
      {shown && (
        <p>
          <Icon name={shown.icon} />
          {shown.text}
        </p>
      )}
    </div>
  );
}
