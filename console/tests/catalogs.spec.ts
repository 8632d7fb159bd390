import { tmpdir } from 'node:os';
import { link, openTab, rows } from './support/actions';
import { expect, test } from './support/fixtures';
import { startServer } from './support/server';
import { Tarn } from './support/tarn';

test('the tables of an attached catalog appear, each to its readers', async ({
  page,
  open,
  tarn,
}) => {
  const other = await startServer('--no-auth');
  try {
    const far = await Tarn.connect(other);
    await far.orders(6);
    await far.sql('CREATE TABLE shop.secrets (id int)');
    const where = { Uri: `${other.url}/iceberg`, Locations: tmpdir() };
    await tarn.call('PUT', '/catalogs/far', { Type: 'rest', ...where });

    await open('/', await tarn.principal('reader', 'SELECT ON TABLE far.shop.orders'));
    await expect(rows(page, 'Tables').getByRole('link')).toHaveText(['far.shop.orders']);
    await link(page, 'far.shop.orders').click();
    await openTab(page, 'Files');
    await expect(rows(page, 'Data files')).toHaveCount(6);
  } finally {
    await other.stop();
  }
});
