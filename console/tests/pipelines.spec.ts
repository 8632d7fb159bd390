import { button, card, confirm, link, rows } from './support/actions';
import { startBroker } from './support/broker';
import { expect, signIn, test } from './support/fixtures';

test('a pipeline shows its error, and is paused and resumed', async ({ page, open, tarn }) => {
  await open('/pipelines');
  await expect(page.getByText('No pipelines')).toBeVisible();
  await tarn.pipeline('clicks');
  await page.reload();
  await expect(rows(page, 'Pipelines')).toContainText('clicks → shop.clicks');
  await expect(rows(page, 'Pipelines')).toContainText('TARN_NO_BROKER');

  await button(page, 'Pause clicks').click();
  await confirm(page, 'Pause');
  await expect(rows(page, 'Pipelines')).toContainText('Paused');
  expect(await tarn.call('GET', '/pipelines/clicks')).toMatchObject({ Paused: true });

  await link(rows(page, 'Pipelines'), 'clicks').click();
  await expect(card(page, 'Declaration')).toContainText('json');
  await button(page, 'Resume clicks').click();
  await confirm(page, 'Resume');
  await expect(button(page, 'Pause clicks')).toBeVisible();
  expect(await tarn.call('GET', '/pipelines/clicks')).toMatchObject({ Paused: false });
});

test('lag, freshness and throughput follow a real topic', async ({ page, open, tarn }) => {
  test.slow();
  const broker = await startBroker();
  try {
    await broker.send(120);
    await tarn.pipeline('clicks', broker.address);
    await open('/pipelines');
    const cells = rows(page, 'Pipelines').getByRole('cell');
    const [lag, freshness, throughput] = [cells.nth(3), cells.nth(4), cells.nth(5)];
    await expect(freshness).toHaveText('Up to date', { timeout: 90_000 });
    await expect(lag).toHaveText('0');
    // Over the last minute.
    await expect(throughput).toHaveText('2/s');

    await button(page, 'Pause clicks').click();
    await confirm(page, 'Pause');
    await broker.send(17);
    await expect(lag).toHaveText('17');
    await expect(freshness).toContainText('behind');
  } finally {
    await broker.stop();
  }
});

test('dead letters are shown to those who may read them, and counted for others', async ({
  page,
  open,
  tarn,
}) => {
  await tarn.sql(
    'CREATE DATABASE shop',
    'CREATE TABLE shop.clicks (id bigint)',
    `CREATE TABLE shop.clicks_dead_letters AS
     SELECT 'the record is not a JSON object' AS reason, encode('<b>502</b>') AS value_bytes,
       {'topic': 'clicks', 'partition': 2, 'offset': 9007199254740993, 'timestamp': TIMESTAMPTZ '2026-03-01 12:00:00Z'} AS kafka`,
  );
  await tarn.pipeline('clicks');
  await open('/pipelines/clicks');
  await expect(rows(page, 'Latest dead letters').getByRole('cell')).toHaveText([
    'The record is not a JSON object<b>502</b>',
    '2',
    '9007199254740993',
    '2026-03-01 12:00:00',
  ]);

  await button(page, 'Sign out').click();
  await signIn(page, await tarn.principal('reader', 'SELECT ON TABLE shop.clicks'));
  await expect(card(page, 'Dead letters')).toContainText(
    /1 record from clicks.*You may not read them/,
  );
  await expect(button(page, 'Replay…')).toHaveCount(0);
});

test.describe('with alerts that fire at once', () => {
  test.use({ serverOptions: ['--alert-after', '0s'] });

  test('a cluster that cannot be reached is an alert on the overview and the pipelines page', async ({
    page,
    open,
    tarn,
  }) => {
    await tarn.pipeline('clicks');
    await expect
      .poll(() => tarn.call('GET', '/alerts'), { timeout: 60_000 })
      .toMatchObject({ Alerts: [{ Route: 'platform' }] });
    await open('/');
    await expect(card(page, 'Alerts')).toContainText(/TARN_NO_BROKER.*Not sent to the platform/);
    await link(page, 'Pipelines').click();
    await expect(rows(page, 'Pipelines')).toContainText('Retrying');
    await expect(card(page, 'Alerts')).toContainText('1 firing');
  });
});
