import {
  button,
  card,
  confirm,
  download,
  link,
  loaded,
  openTab,
  rows,
  run,
  upload,
} from './support/actions';
import { expect, test } from './support/fixtures';

const markup = '<img src=x data-injected><b data-injected>bold</b>';

test('markup in names, properties, errors and cells stays text', async ({ page, open, tarn }) => {
  const table = `"<i data-injected>"."${markup}"`;
  await tarn.sql(
    'CREATE DATABASE "<i data-injected>"',
    `CREATE TABLE ${table} ("${markup}" string COMMENT '${markup}') PARTITIONED BY ("${markup}")
     TBLPROPERTIES ('tarn.owner' = '${markup}', '${markup}' = '${markup}')`,
    `INSERT INTO ${table} VALUES ('${markup}')`,
    `ALTER TABLE ${table} CREATE TAG "${markup}"`,
  );
  const injected = page.locator('[data-injected]');
  await open('/');
  await link(page, `<i data-injected>.${markup}`).click();
  await expect(page.getByRole('heading', { level: 1 })).toContainText(markup);

  const places = {
    Partitions: 'Heat map',
    Snapshots: 'Branches and tags',
    Schema: 'Columns',
    Properties: 'Properties',
    Connect: 'Query',
  };
  for (const [tab, place] of Object.entries(places)) {
    await openTab(page, tab);
    await expect(card(page, place)).toContainText(markup);
    await loaded(page);
    await expect(injected, tab).toHaveCount(0);
  }
  await openTab(page, 'Uploads');
  await upload(page, '<b data-injected>.csv', 'a\n');
  await expect(injected).toHaveCount(0);

  await link(page, 'Query').click();
  await button(page, 'Run').click();
  await expect(rows(page, 'Result')).toHaveText(markup);
  await expect(page.getByRole('columnheader')).toContainText(markup);
  await expect(injected).toHaveCount(0);
  await run(page, `SELECT error('${markup}')`);
  await expect(page.getByRole('alert')).toContainText(markup);
  await expect(injected).toHaveCount(0);
  await link(page, 'History').click();
  await expect(rows(page, 'History').first()).toContainText(markup);
  await expect(injected).toHaveCount(0);
});

test('a name with quotes and the characters of a URL works in links and in SQL', async ({
  page,
  open,
  tarn,
}) => {
  const table = 'shop."a""b; c+d/%2F?#é"';
  await tarn.sql(
    'CREATE DATABASE shop',
    `CREATE TABLE ${table} AS SELECT 1 AS n`,
    `INSERT INTO ${table} VALUES (2)`,
  );
  await open('/');
  await link(page, 'shop.a"b; c+d/%2F?#é').click();
  await openTab(page, 'Snapshots');
  await page.reload();
  await button(page, 'Roll back…').click();
  await confirm(page, 'Roll back');
  expect(await tarn.sql(`SELECT * FROM ${table}`)).toEqual([['1']]);
});

test('a downloaded cell cannot become a formula, and numbers stay numbers', async ({
  page,
  open,
}) => {
  const cases: [sql: string, csv: string][] = [
    ["'=1+1'", "'=1+1"],
    ["'+1+1'", "'+1+1"],
    ["'-1+1'", "'-1+1"],
    ["'@SUM(A1)'", "'@SUM(A1)"],
    ["' =1'", "' =1"],
    ["chr(9) || '=1'", `"'\t=1"`],
    ["chr(13) || '=1'", `"'\r=1"`],
    ["'-1' || chr(10) || '=1'", `"'-1\n=1"`],
    ["'a;=1'", '"a;=1"'],
    [`'a",=1'`, '"a"",=1"'],
    ['-5', '-5'],
    ['-0.25', '-0.25'],
    ['-1.5e-20', '-1.5e-20'],
    ["''", '""'],
    ['NULL', ''],
  ];
  await open('/playground');
  await run(page, `SELECT ${cases.map(([sql], index) => `${sql} AS "=c${index}"`).join(', ')}`);
  const header = cases.map((_, index) => `'=c${index}`).join(',');
  expect(await download(page)).toBe(`${header}\r\n${cases.map(([, csv]) => csv).join(',')}\r\n`);
});

test('64-bit integers and decimals keep every digit, on screen and in the download', async ({
  page,
  open,
  tarn,
}) => {
  const values = [
    '9223372036854775807',
    '-9007199254740993',
    '1234567890123456789012345678.0123456780',
  ];
  await tarn.sql(
    'CREATE DATABASE shop',
    'CREATE TABLE shop.big (a bigint, b bigint, c decimal(38, 10))',
    `INSERT INTO shop.big VALUES (${values.join(', ')})`,
  );
  const [snapshot = ''] = (await tarn.sql('SELECT snapshot_id FROM shop."big$snapshots"')).flat();
  await open('/tables/shop.big/snapshots');
  await expect(card(page, 'Timeline').getByRole('code')).toHaveText(snapshot);

  await link(card(page, 'Timeline'), 'Query').click();
  await button(page, 'Run').click();
  await expect(rows(page, 'Result').getByRole('cell')).toHaveText(values);
  expect(await download(page)).toBe(`a,b,c\r\n${values.join(',')}\r\n`);
});
