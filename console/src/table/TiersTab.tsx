import { api, onTable } from '../api/client';
import type { Dataset } from '../api/types';
import { bytes, count, money, plural, title } from '../lib/format';
import { Badge } from '../ui/Badge';
import { Key, TierBar } from '../ui/Bars';
import { Card, Stat, Stats } from '../ui/Card';
import { DataTable } from '../ui/DataTable';
import { Loaded, Note } from '../ui/States';

const movers: Partial<Record<string, string>> = {
  off: 'Every file counts as Frequent',
  intelligent: 'S3 moves unread files',
  managed: 'Tarn moves unread files',
};

export function TiersTab({ table }: { table: Dataset }) {
  const query = api.useQuery('get', '/api/v1/datasets/{id}/tiers', onTable(table.Name));
  return (
    <Loaded query={query}>
      {(tiers) => (
        <>
          <Stats>
            <Stat label="Tiering" value={title(tiers.Mode)} note={movers[tiers.Mode]} />
            <Stat label="Stored" value={bytes(tiers.Bytes)} note={plural(tiers.Files, 'file')} />
            <Stat label="Monthly cost" value={money(tiers.MonthlyCost)} note="History included" />
            <Stat
              label="Monthly savings"
              value={money(tiers.MonthlySavings)}
              note="Against keeping all in Frequent"
            />
          </Stats>
          <Card title="Storage by tier">
            <div className="padded tier-bar">
              <TierBar tiers={tiers.Tiers} />
            </div>
            <DataTable
              label="Storage by tier"
              rows={[...tiers.Tiers, { ...tiers.History, Tier: '' }]}
              columns={[
                {
                  header: 'Tier',
                  cell: ({ Tier, Estimated }) => (
                    <>
                      <Key fill={Tier || 'plain'}>
                        {Tier ? title(Tier) : 'Only in other snapshots'}
                      </Key>{' '}
                      {Estimated && <Badge>Estimated</Badge>}
                    </>
                  ),
                },
                { header: 'Files', numeric: true, cell: (tier) => count(tier.Files) },
                { header: 'Size', numeric: true, cell: (tier) => bytes(tier.Bytes) },
                { header: 'Monthly cost', numeric: true, cell: (tier) => money(tier.MonthlyCost) },
                {
                  header: 'Monthly savings',
                  numeric: true,
                  cell: (tier) => money(tier.MonthlySavings),
                },
                {
                  header: 'To read once',
                  numeric: true,
                  cell: (tier) => money(tier.RetrievalCost),
                },
                {
                  header: 'To delete now',
                  numeric: true,
                  cell: (tier) => money(tier.EarlyDeletionCost),
                },
              ]}
            />
          </Card>
          {tiers.Mode === 'off' && (
            <Note tone="info">
              With the property <code>tarn.tiering</code> set to <code>managed</code> or{' '}
              <code>intelligent</code>, files that go unread pass to cheaper storage.
            </Note>
          )}
        </>
      )}
    </Loaded>
  );
}
