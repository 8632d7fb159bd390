import { button, card, confirm, link, loaded, openTab, rows, upload } from './support/actions';
import { expect, test } from './support/fixtures';

test('a reader sees every fact, and no control that they cannot use', async ({
  page,
  open,
  tarn,
}) => {
  await tarn.orders(6);
  await tarn.sql('CREATE DATABASE shop_private', 'CREATE TABLE shop_private.pay (id int)');
  await tarn.pipeline('clicks');
  await open('/', await tarn.principal('reader', 'SELECT ON NAMESPACE shop'));
  const refused: string[] = [];
  page.on('response', (response) => {
    if (response.status() >= 400) refused.push(response.url());
  });
  const main = page.getByRole('main');
  // "Details" and "Copy" change nothing.
  const controls = main.locator('button, input').filter({ hasNotText: /^(Details|Copy)$/ });

  await expect(rows(page, 'Tables')).toHaveCount(1);
  await expect(main).not.toContainText('shop_private');
  await expect(link(page, 'New dataset')).toHaveCount(0);

  await link(page, 'shop.orders').click();
  await expect(card(page, 'Findings')).toContainText('Needs MODIFY');
  const tabs = await page
    .getByRole('navigation', { name: 'Table' })
    .getByRole('link')
    .allTextContents();
  expect(tabs).toHaveLength(11);
  expect(tabs).not.toContain('Audit');
  for (const tab of tabs) {
    await openTab(page, tab);
    await loaded(page);
    await expect(controls, tab).toHaveCount(0);
    await expect(page.getByRole('alert'), tab).toHaveCount(0);
  }

  await link(page, 'Pipelines').click();
  await expect(rows(page, 'Pipelines')).toContainText('clicks');
  await expect(main.getByRole('button')).toHaveCount(0);
  await link(rows(page, 'Pipelines'), 'clicks').click();
  await expect(page.getByText('No dead letters')).toBeVisible();
  await expect(controls).toHaveCount(0);

  await page.goto(`${tarn.server.url}/#/new`);
  await expect(page.getByText('You may not create datasets')).toBeVisible();
  expect(refused).toEqual([]);
});

test('a writer may compact, but not roll back, set optimizers or drop', async ({
  page,
  open,
  tarn,
}) => {
  await tarn.orders(6);
  await open('/tables/shop.orders', await tarn.principal('writer', 'MODIFY ON TABLE shop.orders'));
  await expect(card(page, 'Findings').getByRole('button')).toHaveCount(1);
  await expect(link(page, 'New dataset')).toHaveCount(0);
  await openTab(page, 'Snapshots');
  await expect(button(page, 'Details')).toHaveCount(6);
  await expect(button(page, 'Roll back…')).toHaveCount(0);
  await openTab(page, 'Optimizers');
  await expect(page.getByRole('main').getByRole('button')).toHaveText(['Run…']);
  await openTab(page, 'Properties');
  await expect(card(page, 'About').getByRole('button')).toHaveText(['Edit labels…']);
});

test('INSERT alone is enough to find a table and append a file to it', async ({
  page,
  open,
  tarn,
}) => {
  await tarn.orders(0);
  await open('/', await tarn.principal('loader', 'INSERT ON TABLE shop.orders'));
  await link(card(page, 'Upload only'), 'shop.orders').click();
  await expect(page.getByRole('navigation', { name: 'Table' }).getByRole('link')).toHaveText([
    'Uploads',
    'Properties',
    'Connect',
  ]);
  await upload(page, 'a.csv', 'id,customer\n7,north\n');
  await button(page, 'Process 1 file…').click();
  await expect(page.getByRole('dialog')).not.toContainText('Replace');
  await confirm(page, 'Append rows');
  expect(await tarn.sql('SELECT * FROM shop.orders')).toEqual([['7', 'north']]);
});

test('a manager grants and revokes, and the audit trail shows it', async ({ page, open, tarn }) => {
  await tarn.orders(0);
  await tarn.principal('analyst');
  await open('/tables/shop.orders/grants');
  await button(page, 'Grant…').click();
  await page.getByLabel('Role').fill('analyst');
  await confirm(page, 'Grant');
  await expect(rows(page, 'Grants').filter({ hasText: 'analyst' })).toContainText('This table');

  await button(page, 'Revoke SELECT from analyst').click();
  await confirm(page, 'Revoke');
  await expect(rows(page, 'Grants')).toHaveText([/admin/]);
  await openTab(page, 'Audit');
  await expect(rows(page, 'Audit trail')).toContainText([/revoke.*analyst/, /grant.*analyst/]);
});
