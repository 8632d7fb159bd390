import { button, card, editor, link, rows, run } from './support/actions';
import { expect, test } from './support/fixtures';

test('completion offers namespaces, tables, columns and keywords', async ({ page, open, tarn }) => {
  await tarn.orders(1);
  await tarn.sql('ALTER TABLE shop.orders ADD COLUMN "unit price" int');
  await open('/playground');
  await editor(page).click();
  const complete = async (typed: string, option: RegExp) => {
    await page.keyboard.type(typed);
    await page.getByRole('option').filter({ hasText: option }).click();
  };
  await complete('sele', /^SELECT$/);
  await complete(' * FROM sh', /^shopnamespace$/);
  await complete('.', /^orderstable$/);
  await complete(' o WHERE o.cu', /^customerstring$/);
  await complete(' IS NOT NULL ORDER BY uni', /^unit priceint$/);
  await expect(editor(page)).toHaveText(
    'SELECT * FROM shop.orders o WHERE o.customer IS NOT NULL ORDER BY "unit price"',
  );
});

test('the table browser lists tables and columns, and types their names', async ({
  page,
  open,
  tarn,
}) => {
  await tarn.orders(1);
  await open('/playground');
  await editor(page).fill('SELECT ');
  await button(page, 'shop').click();
  await button(page, 'orders').click();
  await button(page, 'customer string').click();
  await page.keyboard.type(' FROM ');
  await page.getByLabel('Find a table').fill('ord');
  await expect(button(page, 'shop.orders')).toBeVisible();
  await button(page, 'Insert shop.orders').click();
  await button(page, 'Run').click();
  await expect(rows(page, 'Result')).toHaveText('c0');
});

test.describe('with one query at a time', () => {
  test.use({ serverOptions: ['--sql-concurrency', '1'] });

  test('cancelling ends the query on the server, so the next one runs', async ({ page, open }) => {
    await open('/playground');
    await run(page, 'SELECT sum(hash(range)) FROM range(1000000000000000)');
    await button(page, 'Cancel').click();
    await expect(page.getByText('The query was cancelled')).toBeVisible();
    await run(page, 'SELECT 42');
    await expect(rows(page, 'Result')).toHaveText('42');
  });

  test('an endless result is stopped, and shown a page at a time', async ({ page, open }) => {
    await open('/playground');
    await run(page, 'SELECT * FROM range(1000000000000000)');
    await expect(card(page, 'Output')).toContainText('stopped after 100,000 rows');
    await expect(rows(page, 'Result')).toHaveCount(100);
    await button(page, 'Next').click();
    await expect(rows(page, 'Result').first()).toHaveText('100');
    await run(page, 'SELECT 42');
    await expect(rows(page, 'Result')).toHaveText('42');
  });
});

test('history outlasts a reload, and puts a query back in the editor', async ({ page, open }) => {
  await open('/playground');
  await run(page, 'SELECT 1 AS one');
  await expect(rows(page, 'Result')).toHaveText('1');
  await run(page, 'SELECT nothing');
  await expect(page.getByRole('alert')).toContainText('nothing');
  await page.reload();
  await expect(editor(page)).toHaveText('SELECT nothing');

  await link(page, 'History').click();
  await expect(rows(page, 'History')).toHaveText([
    /SELECT nothingFailed/,
    /SELECT 1 AS oneSucceeded/,
  ]);
  await button(page, 'SELECT 1 AS one').click();
  await expect(editor(page)).toHaveText('SELECT 1 AS one');
  await button(page, 'Clear history').click();
  await expect(page.getByText('No queries yet')).toBeVisible();
});

test('a link fills the editor without running, and a selection runs alone', async ({
  page,
  open,
  tarn,
}) => {
  await tarn.orders(1);
  await open(
    `/playground?sql=${encodeURIComponent('DELETE FROM shop.orders;\nSELECT count(*) FROM shop.orders')}`,
  );
  await expect(page.getByText('Results appear here')).toBeVisible();
  await editor(page).press('Shift+Home');
  await button(page, 'Run').click();
  await expect(rows(page, 'Result')).toHaveText('1');
});
