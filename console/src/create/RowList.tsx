import type { ReactNode } from 'react';
import { Card } from '../ui/Card';
import { Icon } from '../ui/Icon';

interface RowListProps<Row> {
  title: string;
  note: string;
  noun: string;
  headings: string[];
  rows: Row[];
  blank: Row;
  onChange: (rows: Row[]) => void;
  children: (row: Row, edit: (changes: Partial<Row>) => void, index: number) => ReactNode;
}

/** A list of like things in a form, which can be added to and removed from. */
export function RowList<Row>({
  title,
  note,
  noun,
  headings,
  rows,
  blank,
  onChange,
  children,
}: RowListProps<Row>) {
  return (
    <Card
      title={title}
      note={note}
      actions={
        <button type="button" onClick={() => onChange([...rows, blank])}>
          <Icon name="plus" />
          Add {noun}
        </button>
      }
    >
      {rows.length > 0 && (
        <div className={`row-list padded of-${noun}`}>
          <div className="muted" aria-hidden="true">
            {headings.map((heading) => (
              <span key={heading}>{heading}</span>
            ))}
          </div>
          {rows.map((row, index) => (
            <div key={index}>
              {children(
                row,
                (changes) => onChange(rows.with(index, { ...row, ...changes })),
                index,
              )}
              <button
                type="button"
                className="quiet"
                aria-label={`Remove ${noun} ${index + 1}`}
                onClick={() => onChange(rows.toSpliced(index, 1))}
              >
                <Icon name="close" />
              </button>
            </div>
          ))}
        </div>
      )}
    </Card>
  );
}
