import { bytes, percent, title } from '../lib/format';

/** A share from 0 to 1, as a bar and a figure. */
export function Meter({ share, warn }: { share: number; warn?: boolean }) {
  return (
    <span className="meter">
      <span className="bar">
        <i className={warn ? 'fill-warn' : 'fill-plain'} style={{ width: percent(share) }} />
      </span>
      <span>{percent(share)}</span>
    </span>
  );
}

export function TierBar({ tiers }: { tiers: { Tier: string; Bytes: number }[] }) {
  const used = tiers.filter((tier) => tier.Bytes > 0);
  const total = used.reduce((sum, tier) => sum + tier.Bytes, 0);
  const label =
    used.map((tier) => `${title(tier.Tier)} ${bytes(tier.Bytes)}`).join(', ') || 'Empty';
  return (
    <span className="bar" role="img" aria-label={label} title={label}>
      {used.map((tier) => (
        <i key={tier.Tier} className={`fill-${tier.Tier}`} style={{ flex: tier.Bytes / total }} />
      ))}
    </span>
  );
}

/** One entry of a legend. */
export function Key({ fill, children }: { fill: string; children: string }) {
  return (
    <span className="key">
      <i className={`fill-${fill}`} />
      {children}
    </span>
  );
}
