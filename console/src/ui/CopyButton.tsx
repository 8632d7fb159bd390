import { Icon } from './Icon';
import { notify } from './Toasts';

export function CopyButton({ text }: { text: string }) {
  // Browsers give the clipboard only to pages on HTTPS or loopback.
  if (!isSecureContext) return null;
  const copy = () =>
    void navigator.clipboard.writeText(text).then(
      () => notify('Copied'),
      () => notify('The browser did not allow copying', 'warning'),
    );
  return (
    <button type="button" onClick={copy}>
      <Icon name="copy" />
      Copy
    </button>
  );
}
