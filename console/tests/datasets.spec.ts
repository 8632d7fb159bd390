import { button, card, confirm, link, rows, upload } from './support/actions';
import { expect, test } from './support/fixtures';

test("the form marks the fields that are wrong, and adds to a template's columns", async ({
  page,
  open,
  tarn,
}) => {
  await open('/new/templates');
  await link(card(page, 'events'), 'Use this template').click();
  await page.getByLabel('Namespace').fill('app');
  await page.getByLabel('Name', { exact: true }).fill('clicks');
  await button(page, 'Add column').click();
  await page.getByLabel('Name of column 1').fill('page');
  await page.getByLabel('Type of column 1').fill('strng');
  await button(page, 'Add partition').click();
  await page.getByLabel('Column of partition 1').selectOption('user_id');
  await page.getByLabel('Transformation of partition 1').selectOption('Bucket');
  await button(page, 'Create dataset').click();
  await expect(page.getByLabel('Type of column 1')).toHaveAccessibleDescription(/strng/);
  await expect(page.getByLabel('Buckets or width of partition 1')).toHaveAttribute(
    'aria-invalid',
    'true',
  );

  await page.getByLabel('Type of column 1').fill('string');
  await page.getByLabel('Buckets or width of partition 1').fill('8');
  await button(page, 'Create dataset').click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('app.clicks');
  const names = ['event_id', 'event_time', 'event_type', 'user_id', 'attributes', 'page'];
  expect(await tarn.call('GET', '/datasets/app.clicks')).toMatchObject({
    Columns: names.map((Name) => ({ Name })),
    Partitions: [{ ColumnName: 'user_id', Transformation: 'Bucket', TransformationInput: 8 }],
  });
});

test('pasted JSON creates a dataset, once its faults are mended', async ({ page, open }) => {
  await open('/new/json');
  const create = async (text: string) => {
    await page.getByLabel('Dataset as JSON').fill(text);
    await button(page, 'Create dataset').click();
  };
  await create('{"Name": ');
  await expect(page.getByRole('alert')).toContainText('JSON');
  await create('{"Name": "app.logs", "Template": "logs", "Onwer": "sre"}');
  await expect(page.getByRole('alert')).toContainText('did you mean Owner?');
  await create('{"Name": "app.logs", "Template": "logs", "Owner": "sre"}');
  await expect(page.getByText('Owner: sre')).toBeVisible();
});

test('a file that fails says why, and loads with another option', async ({ page, open, tarn }) => {
  await tarn.orders(2);
  await open('/tables/shop.orders/uploads');
  await upload(page, 'mistake.csv', 'id\n1\n');
  await button(page, 'Delete mistake.csv').click();
  await confirm(page, 'Delete');
  await upload(page, 'wide.csv', 'id,customer,extra\n9,north,x\n');

  await button(page, 'Process 1 file…').click();
  await page.getByLabel('Mode').selectOption('replace');
  await button(page, 'Replace all rows').click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('extra');
  await page.getByText('How to read the files').click();
  await page.getByLabel('Ignore extra columns').check();
  await confirm(page, 'Replace all rows');
  await expect(rows(page, 'Uploaded files')).toHaveText([/wide.csvCompleted/]);
  expect(await tarn.sql('SELECT * FROM shop.orders')).toEqual([['9', 'north']]);
});
