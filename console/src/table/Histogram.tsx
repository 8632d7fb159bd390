import { Bar, BarChart, CartesianGrid, LabelList, Tooltip, XAxis, YAxis } from 'recharts';
import type { Reply } from '../api/types';
import { bytes, compact, count, plural } from '../lib/format';

const tick = { fill: 'var(--muted)', fontSize: 11 };

export default function Histogram({ layout }: { layout: Reply<'/datasets/{id}/layout'> }) {
  const buckets = layout.Histogram.map(({ From, To, Files, Bytes }) => ({
    label: To == null ? `≥ ${bytes(From)}` : `< ${bytes(To)}`,
    range: To == null ? `${bytes(From)} and over` : `${bytes(From)} to ${bytes(To)}`,
    content: `${plural(Files, 'file')}, ${bytes(Bytes)}`,
    fill: To != null && To <= layout.SmallBelow ? 'var(--amber)' : 'var(--frequent)',
    Files,
  }));
  return (
    <BarChart
      responsive
      className="histogram"
      data={buckets}
      margin={{ top: 26, right: 20, bottom: 6 }}
      aria-label="Data files by size"
    >
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis dataKey="label" tick={tick} tickLine={false} stroke="var(--edge)" />
      <YAxis
        width={48}
        tick={tick}
        tickFormatter={compact}
        allowDecimals={false}
        axisLine={false}
        tickLine={false}
      />
      <Tooltip
        cursor={{ fill: 'var(--hover)' }}
        isAnimationActive={false}
        content={({ label }) => {
          const bucket = buckets.find((each) => each.label === label);
          return (
            <div className="card padded">
              <strong>{bucket?.range}</strong>
              <p className="muted">{bucket?.content}</p>
            </div>
          );
        }}
      />
      <Bar dataKey="Files" radius={[3, 3, 0, 0]} maxBarSize={64} isAnimationActive={false}>
        <LabelList
          dataKey="Files"
          position="top"
          {...tick}
          formatter={(files) => (files ? count(Number(files)) : '')}
        />
      </Bar>
    </BarChart>
  );
}
