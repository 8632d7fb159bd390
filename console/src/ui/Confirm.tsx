import { useId, useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import { describe } from '../api/errors';
import { useChange } from '../api/useChange';
import { ErrorNote } from './States';
import { notify } from './Toasts';

interface ConfirmProps {
  title: string;
  /** The label of the button that goes ahead. */
  verb: string;
  danger?: boolean;
  disabled?: boolean;
  /** Makes the change from the dialog's fields, and gives a sentence that says what was done. */
  change: (form: FormData) => Promise<string>;
  onClose: () => void;
  children: ReactNode;
}

/** A modal form for one change. It stays open, with the error, if the change fails. */
export function Confirm({
  title,
  verb,
  danger,
  disabled,
  change,
  onClose,
  children,
}: ConfirmProps) {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const request = useChange((form: FormData) =>
    change(form).catch((error: unknown) => {
      // A long change goes on after its dialog is closed, and must not then fail unseen.
      if (!dialog.current) notify(`${title}: ${describe(error).Message}`, 'warning');
      throw error;
    }),
  );
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it before it is removed returns the focus to what opened it.
    return () => element?.close();
  }, []);

  return (
    <dialog
      ref={dialog}
      aria-labelledby={id}
      onCancel={(event) => {
        event.preventDefault();
        onClose();
      }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          request.mutate(new FormData(event.currentTarget), { onSuccess: onClose });
        }}
      >
        <h2 id={id}>{title}</h2>
        {children}
        <ErrorNote error={request.error} />
        <footer>
          <button type="button" onClick={onClose}>
            {request.isPending ? 'Close and let it finish' : 'Cancel'}
          </button>
          <button
            className={danger ? 'danger' : 'primary'}
            disabled={disabled || request.isPending}
          >
            {request.isPending ? 'Working…' : verb}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

interface ConfirmButtonProps extends Omit<ConfirmProps, 'onClose'> {
  label: ReactNode;
  /** What a screen reader calls the button, where its label is the same in every row. */
  name?: string;
  className?: string;
}

/** A button that opens a Confirm. */
export function ConfirmButton({ label, name, className, ...confirm }: ConfirmButtonProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" className={className} aria-label={name} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && <Confirm {...confirm} onClose={() => setOpen(false)} />}
    </>
  );
}
