import { button, card, link, rows } from './support/actions';
import { expect, test } from './support/fixtures';

test('tables are ranked by attention, and filters survive a reload', async ({
  page,
  open,
  tarn,
}) => {
  await tarn.orders(6);
  await tarn.sql(
    'CREATE DATABASE crm',
    "CREATE TABLE crm.people (id int) TBLPROPERTIES ('tarn.owner' = 'growth', 'tarn.sensitivity' = 'pii')",
    "CREATE TABLE crm.visits (id int) TBLPROPERTIES ('tarn.owner' = 'growth')",
  );
  const names = rows(page, 'Tables').getByRole('link');
  await open('/');
  await expect(names).toHaveText(['shop.orders', 'crm.people', 'crm.visits']);
  await link(page, 'Table').click();
  await expect(names).toHaveText(['crm.people', 'crm.visits', 'shop.orders']);

  await page.getByRole('searchbox').fill('growth');
  await expect(names).toHaveText(['crm.people', 'crm.visits']);
  await page.getByLabel('Sensitivity', { exact: true }).selectOption('pii');
  await page.reload();
  await expect(names).toHaveText(['crm.people']);
  await expect(page.getByRole('searchbox')).toHaveValue('growth');

  await page.getByRole('navigation', { name: 'Namespaces' }).getByText('shop').click();
  await link(page, 'Clear the filters').click();
  await expect(names).toHaveCount(3);
});

test('the overview asks the server for one page at a time', async ({ page, open, tarn }) => {
  await tarn.sql(
    'CREATE DATABASE many',
    ...Array.from({ length: 60 }, (_, n) => `CREATE TABLE many.t${n + 100} (id int)`),
  );
  await open('/?sort=name');
  await expect(rows(page, 'Tables')).toHaveCount(50);
  const asked = page.waitForResponse(/\/overview\?.*offset=50&limit=50/);
  await button(page, 'Next').click();
  expect(await (await asked).json()).toMatchObject({ Total: 60, Tables: { length: 10 } });
  await page.reload();
  await expect(rows(page, 'Tables').first()).toContainText('many.t150');
  await expect(page.getByText('51–60 of 60')).toBeVisible();
  await page.goBack();
  await expect(rows(page, 'Tables').first()).toContainText('many.t100');
});

test('the console works by keyboard alone', async ({ page, open, tarn }) => {
  await tarn.orders(6);
  await open('/');
  const tabTo = async (target: ReturnType<typeof link>) => {
    await expect(target).toBeVisible();
    for (let presses = 0; presses < 40; presses++) {
      if (await target.evaluate((element) => element === document.activeElement)) break;
      await page.keyboard.press('Tab');
    }
    await expect(target).toBeFocused();
  };
  await expect(page.getByRole('searchbox')).toBeVisible();
  await page.keyboard.press('/');
  await page.keyboard.type('orders');
  await expect(page.getByRole('searchbox')).toHaveValue('orders');
  await tabTo(link(page, 'shop.orders'));
  await page.keyboard.press('Enter');

  const remedy = card(page, 'Findings').getByRole('button');
  await tabTo(remedy);
  await page.keyboard.press('Enter');
  await expect(button(page, 'Cancel')).toBeFocused();
  await page.keyboard.press('Escape');
  await expect(remedy).toBeFocused();

  await link(page, 'Health').focus();
  await page.keyboard.press('ArrowRight');
  await page.keyboard.press('Enter');
  await expect(page.getByText('This table is not partitioned')).toBeVisible();
});

test('the chosen theme overrides the system, and is remembered', async ({ page, open }) => {
  await page.emulateMedia({ colorScheme: 'dark' });
  await open('/');
  await expect(page.locator('body')).toHaveCSS('background-color', 'rgb(15, 20, 23)');
  await button(page, 'Switch theme').click();
  await page.reload();
  await expect(page.locator('body')).toHaveCSS('background-color', 'rgb(245, 246, 247)');
});

test('a missing table and a stopped server are explained', async ({ page, open, server }) => {
  await open('/tables/shop.nothing');
  await expect(page.getByRole('alert')).toContainText('shop.nothing');
  await server.stop();
  await link(page, 'Pipelines').click();
  await expect(page.getByRole('alert')).toContainText('The server cannot be reached');
  await expect(button(page, 'Try again')).toBeVisible();
});
