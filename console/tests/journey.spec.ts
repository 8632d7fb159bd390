import { button, card, confirm, link, openTab, rows, run, upload } from './support/actions';
import { expect, test } from './support/fixtures';

test('a team creates a dataset, fills and queries it, mends small files and reads a schema diff', async ({
  page,
  open,
  tarn,
}) => {
  await open('/');
  await expect(page.getByText('No tables yet')).toBeVisible();

  await test.step('create it by form', async () => {
    await link(page, 'New dataset').click();
    await page.getByLabel('Namespace').fill('shop');
    await page.getByLabel('Name', { exact: true }).fill('orders');
    await page.getByLabel('Owner').fill('shop-team');
    await page.getByLabel('Name of column 1').fill('id');
    await page.getByLabel('Type of column 1').fill('int');
    await button(page, 'Add column').click();
    await page.getByLabel('Name of column 2').fill('customer');
    await button(page, 'Create dataset').click();
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('shop.orders');
    await expect(page.getByText('Owner: shop-team')).toBeVisible();
  });

  await test.step('upload and process a CSV', async () => {
    await upload(page, 'orders.csv', 'id,customer\n1,north\n2,south\n');
    await expect(rows(page, 'Uploaded files')).toContainText('Pending');
    await button(page, 'Process 1 file…').click();
    await confirm(page, 'Append rows');
    await expect(page.getByRole('status')).toHaveText('Loaded 2 rows from 1 file');
    await expect(rows(page, 'Uploaded files')).toContainText('Completed');
  });

  await test.step('query it', async () => {
    await link(page, 'Query').click();
    await button(page, 'Run').click();
    await expect(rows(page, 'Result').getByRole('cell')).toHaveText(['1', 'north', '2', 'south']);
    await expect(card(page, 'Output')).toContainText(/2 rows · .* · [1-9][\d.]* (B|KiB) scanned/);
  });

  await test.step('see small files, preview the remedy, and watch the finding clear', async () => {
    const inserts = Array.from(
      { length: 24 },
      (_, id) => `INSERT INTO shop.orders VALUES (${id + 3}, 'east');`,
    );
    await run(page, inserts.join(' '));
    await expect(page.getByLabel('Which result')).toContainText('Result 24 of 24');
    await link(page, 'Tables').click();
    await expect(rows(page, 'Tables')).toContainText('1 warning');
    await link(page, 'shop.orders').click();

    const finding = card(page, 'Findings')
      .getByRole('listitem')
      .filter({ hasText: 'Warning: Small files' });
    await finding.getByRole('button').click();
    const dialog = page.getByRole('dialog');
    await expect(dialog).toContainText('Files to rewrite25');
    expect(await tarn.sql('SELECT count(*) FROM shop."orders$files"')).toEqual([['25']]);
    await dialog.getByRole('button').last().click();
    await expect(page.getByRole('status')).toHaveText('Rewrote 25 files into 1');
    await expect(page.getByText('Nothing needs attention')).toBeVisible();
    expect(await tarn.sql('SELECT count(*), count(DISTINCT _file) FROM shop.orders')).toEqual([
      ['26', '1'],
    ]);
    await link(page, 'Tables').click();
    await expect(rows(page, 'Tables')).toContainText('Healthy');
  });

  await test.step('read a schema diff', async () => {
    await tarn.sql(
      'ALTER TABLE shop.orders ALTER COLUMN id TYPE bigint',
      'ALTER TABLE shop.orders RENAME COLUMN customer TO buyer',
      'ALTER TABLE shop.orders ADD COLUMN note string',
      "INSERT INTO shop.orders VALUES (99, 'west', 'gift')",
    );
    await link(page, 'shop.orders').click();
    await openTab(page, 'Schema');
    const changes = rows(page, 'Schema changes');
    await expect(changes).toHaveCount(3);
    await expect(changes.filter({ hasText: 'Retyped' }).getByRole('cell')).toHaveText([
      'Retyped',
      'id',
      'int',
      'bigint',
    ]);
    await expect(changes.filter({ hasText: 'Renamed' })).toContainText(/customer.*buyer/);
    await expect(changes.filter({ hasText: 'Added' })).toContainText('note');

    // Between two snapshots, the other way round.
    const first = await page.getByLabel('From').inputValue();
    await page.getByLabel('To', { exact: true }).selectOption(first);
    await expect(page.getByText('The two schemas are the same')).toBeVisible();
    await page.getByLabel('From').selectOption({ index: 1 });
    await expect(changes.filter({ hasText: 'Dropped' })).toContainText('note');
  });
});
