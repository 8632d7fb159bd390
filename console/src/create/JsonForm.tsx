import type { Body } from '../api/types';
import { Card } from '../ui/Card';
import { Submit } from './Submit';
import { useCreate } from './useCreate';

const example = `{
  "Name": "shop.orders",
  "Owner": "shop-team",
  "Columns": [
    {"Name": "id", "Type": "bigint", "Required": true},
    {"Name": "ts", "Type": "timestamp"}
  ],
  "Partitions": [{"ColumnName": "ts", "Transformation": "Day"}]
}`;

export function JsonForm({ text, onChange }: { text: string; onChange: (text: string) => void }) {
  // The server checks the shape, and names every fault.
  const create = useCreate(() => JSON.parse(text) as Body<'/datasets'>);
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        create.mutate();
      }}
    >
      <Card title="Definition" note="The body of POST /api/v1/datasets">
        <div className="padded">
          <textarea
            className="mono"
            aria-label="Dataset as JSON"
            rows={20}
            required
            spellCheck={false}
            placeholder={example}
            value={text}
            onChange={(event) => onChange(event.target.value)}
          />
        </div>
      </Card>
      <Submit create={create} />
    </form>
  );
}
