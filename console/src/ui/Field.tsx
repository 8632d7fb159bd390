import { useId, type ComponentProps, type ReactNode } from 'react';
import { sentence } from '../lib/format';

interface Labelled {
  label: string;
  hint?: ReactNode;
  problem?: string;
  /** Leaves the label to screen readers, for a field under a column's heading. */
  bare?: boolean;
}

function Frame({
  id,
  label,
  hint,
  problem,
  bare,
  children,
}: Labelled & { id: string; children: ReactNode }) {
  return (
    <div className="field">
      <label htmlFor={id} className={bare ? 'unseen' : undefined}>
        {label}
      </label>
      {children}
      <small id={`${id}-note`} className={problem ? 'problem' : 'muted'}>
        {problem ? sentence(problem) : hint}
      </small>
    </div>
  );
}

export function Field({
  label,
  hint,
  problem,
  bare,
  ...input
}: Labelled & ComponentProps<'input'>) {
  const id = useId();
  return (
    <Frame {...{ id, label, hint, problem, bare }}>
      <input
        id={id}
        aria-describedby={`${id}-note`}
        aria-invalid={Boolean(problem)}
        autoComplete="off"
        spellCheck={false}
        {...input}
      />
    </Frame>
  );
}

export type Option = string | [value: string, label: string];
type ChoiceProps = Labelled & ComponentProps<'select'> & { options: readonly Option[] };

export function Choice({ label, hint, problem, bare, options, ...select }: ChoiceProps) {
  const id = useId();
  return (
    <Frame {...{ id, label, hint, problem, bare }}>
      <select id={id} aria-describedby={`${id}-note`} aria-invalid={Boolean(problem)} {...select}>
        {options.map((option) => {
          const [value, text] = typeof option === 'string' ? [option, option] : option;
          return (
            <option key={value} value={value}>
              {text}
            </option>
          );
        })}
      </select>
    </Frame>
  );
}

export function Check({ label, ...input }: { label: string } & ComponentProps<'input'>) {
  return (
    <label className="check">
      <input type="checkbox" {...input} />
      {label}
    </label>
  );
}
