import { button, card, confirm, link, openTab, rows } from './support/actions';
import { expect, test } from './support/fixtures';

test('the timeline shows branches and tags, and rolls back', async ({ page, open, tarn }) => {
  await tarn.orders(1);
  await tarn.sql(
    'ALTER TABLE shop.orders CREATE TAG approved',
    "INSERT INTO shop.orders VALUES (1, 'mistake')",
    'ALTER TABLE shop.orders CREATE BRANCH audit',
    `INSERT INTO shop."orders@audit" VALUES (2, 'trial')`,
  );
  await open('/tables/shop.orders/snapshots');
  const entries = card(page, 'Timeline').getByRole('listitem');
  await expect(entries).toHaveText([
    /Not on main.*branch audit/,
    /Current.*branch main/,
    /tag approved/,
  ]);

  await button(entries.last(), 'Roll back…').click();
  await confirm(page, 'Roll back');
  await expect(entries.last()).toContainText('Current');
  expect(await tarn.sql('SELECT customer FROM shop.orders')).toEqual([['c0']]);

  await button(entries.nth(1), 'Roll back…').click();
  await confirm(page, 'Roll back');
  expect(await tarn.sql('SELECT count(*) FROM shop.orders')).toEqual([['2']]);
});

test('a Delta table rolls back to its version 0', async ({ page, open, tarn }) => {
  await tarn.sql(
    'CREATE DATABASE shop',
    'CREATE TABLE shop.d USING delta AS SELECT 1 AS n',
    'INSERT INTO shop.d VALUES (2)',
  );
  await open('/tables/shop.d/snapshots');
  await button(page, 'Roll back…').last().click();
  await confirm(page, 'Roll back');
  expect(await tarn.sql('SELECT n FROM shop.d')).toEqual([['1']]);
});

test('partitions and files come a page at a time, and the heat map leads to files', async ({
  page,
  open,
  tarn,
}) => {
  await tarn.sql(
    'CREATE DATABASE shop',
    'CREATE TABLE shop.parts PARTITIONED BY (n) AS SELECT range AS n FROM range(100, 170)',
    'INSERT INTO shop.parts VALUES (142)',
  );
  await open('/tables/shop.parts');
  await expect(card(page, 'File sizes').getByText('71', { exact: true })).toBeVisible();

  await openTab(page, 'Files');
  await expect(rows(page, 'Data files')).toHaveCount(50);
  const asked = page.waitForResponse(/\/data-files\?.*offset=50&limit=50/);
  await button(page, 'Next').click();
  expect(await (await asked).json()).toMatchObject({ Total: 71, Files: { length: 21 } });
  await expect(rows(page, 'Data files')).toHaveCount(21);

  await openTab(page, 'Partitions');
  await expect(rows(page, 'Partitions')).toHaveCount(50);
  await expect(rows(page, 'Partitions').first()).toContainText('n=142');
  await card(page, 'Heat map').getByRole('link', { name: 'n=142: 2 files' }).click();
  await page.reload();
  await expect(rows(page, 'Data files')).toHaveText([/n=142/, /n=142/]);
});

test('an optimizer is set, run and reset, and its run is recorded', async ({
  page,
  open,
  tarn,
}) => {
  await tarn.orders(3);
  await open('/tables/shop.orders/optimizers');
  const compaction = card(page, 'Compaction');
  await button(compaction, 'Edit…').click();
  await page.getByLabel('Files that start a run', { exact: true }).fill('-1');
  await button(page, 'Save').click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('MinInputFiles');
  await page.getByLabel('Files that start a run', { exact: true }).fill('2');
  await confirm(page, 'Save');
  const stored = () => tarn.call('GET', '/datasets/shop.orders/optimizers?type=compaction');
  expect(await stored()).toMatchObject({
    Configuration: { MinInputFiles: 2 },
    Sources: { MinInputFiles: 'table', Strategy: 'default' },
  });

  await button(compaction, 'Run…').click();
  await confirm(page, 'Run now');
  await expect(rows(page, 'Runs')).toContainText(/Succeeded.*3 files .* into 1/);

  await button(compaction, 'Edit…').click();
  await page.getByLabel('Files that start a run', { exact: true }).clear();
  await page.getByLabel('Run on schedule').uncheck();
  await confirm(page, 'Save');
  expect(await stored()).toMatchObject({ Enabled: false, Configuration: { MinInputFiles: 100 } });
});

test('paused maintenance is a finding, whose remedy resumes it', async ({ page, open, tarn }) => {
  await tarn.orders(1);
  await open('/tables/shop.orders/optimizers');
  await button(page, 'Pause maintenance').click();
  await expect(button(page, 'Resume maintenance')).toBeVisible();
  await openTab(page, 'Health');
  await card(page, 'Findings').getByRole('button').click();
  await page.getByRole('dialog').getByRole('button').last().click();
  await expect(page.getByText('Nothing needs attention')).toBeVisible();
});

test('snapshots past retention are previewed, and then expired', async ({ page, open, tarn }) => {
  await tarn.orders(0);
  await tarn.sql(
    ...Array.from({ length: 12 }, () => "INSERT OVERWRITE shop.orders VALUES (1, 'a')"),
    "ALTER TABLE shop.orders SET TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '1')",
  );
  await open('/tables/shop.orders');
  await card(page, 'Findings').getByRole('button').click();
  await expect(page.getByRole('dialog')).toContainText('Snapshots to expire11');
  await page.getByRole('dialog').getByRole('button').last().click();
  await expect(page.getByText('Nothing needs attention')).toBeVisible();
  expect(await tarn.sql('SELECT count(*) FROM shop."orders$snapshots"')).toEqual([['1']]);
});

test('properties and labels are changed, and the table is dropped by name', async ({
  page,
  open,
  tarn,
}) => {
  await tarn.orders(1);
  await open('/tables/shop.orders/properties');
  await button(page, 'Add property…').click();
  await page.getByLabel('Key').fill('tarn.tiering');
  await page.getByLabel('Value').fill('managed');
  await confirm(page, 'Save');
  await openTab(page, 'Tiers');
  await expect(page.getByText('Tarn moves unread files')).toBeVisible();

  await openTab(page, 'Properties');
  await button(page, 'Remove tarn.tiering').click();
  await confirm(page, 'Remove');
  await expect(card(page, 'Properties')).not.toContainText('tarn.tiering');
  await button(page, 'Edit labels…').click();
  await page.getByRole('textbox', { name: 'Sensitivity' }).fill('pii');
  await confirm(page, 'Save');
  await expect(page.getByText('Sensitivity: pii')).toBeVisible();

  await button(page, 'Drop…').click();
  await page.getByLabel('Type its name').fill('shop.order');
  await button(page, 'Drop table').click();
  await expect(page.getByRole('alert')).toHaveText("That is not the table's name");
  await page.getByLabel('Type its name').fill('shop.orders');
  await confirm(page, 'Drop table');
  await expect(page.getByText('No tables yet')).toBeVisible();
});

test("each engine's snippet has this server and this table, and no secret", async ({
  page,
  open,
  tarn,
}) => {
  await tarn.orders(0);
  await open('/tables/shop.orders/connect');
  for (const engine of ['Spark', 'PyIceberg', 'Trino', 'DuckDB']) {
    await link(page, engine).click();
    await expect(link(page, engine)).toHaveAttribute('aria-current', 'page');
    const code = (await page.locator('pre').allTextContents()).join('\n');
    expect(code).toContain(`${tarn.server.url}/iceberg`);
    expect(code).toContain('shop.orders');
    expect(code).not.toMatch(/[0-9a-f]{32}/);
  }
});
