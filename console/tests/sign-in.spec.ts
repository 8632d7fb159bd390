import { button } from './support/actions';
import { expect, signIn, test } from './support/fixtures';
import { tokenFor } from './support/tarn';

test('a wrong secret is refused, and the right one is stored nowhere', async ({ page, server }) => {
  await page.goto(server.url);
  await page.getByLabel('Credential').fill('admin:wrong');
  await button(page, 'Sign in').click();
  await expect(page.getByRole('alert')).toHaveText('The name or the secret is wrong');

  await signIn(page, server.credential);
  const stored = await page.evaluate(() =>
    JSON.stringify([sessionStorage, localStorage, document.cookie, location.href]),
  );
  expect(stored).toContain('tarn.token');
  expect(stored).not.toContain(server.credential.split(':')[1]);

  await button(page, 'Sign out').click();
  await page.reload();
  await expect(page.getByLabel('Credential')).toBeVisible();
});

test('a pasted token signs in', async ({ page, server }) => {
  await page.goto(server.url);
  await button(page, 'Use a token').click();
  await page.getByLabel('Bearer token').fill(await tokenFor(server, server.credential));
  await button(page, 'Sign in').click();
  await expect(page.getByRole('banner')).toContainText('admin');
});

test('a session that ends returns to sign-in, and then to the same view', async ({
  page,
  open,
  tarn,
}) => {
  await tarn.pipeline('clicks');
  await open('/pipelines/clicks', await tarn.principal('reader', 'SELECT ON WAREHOUSE'));
  await tarn.call('DELETE', '/principals/reader');
  // The page finds out at its next refresh.
  await expect(page.getByText('Your session has ended')).toBeVisible();
  await signIn(page, tarn.server.credential);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Pipelines / clicks');
});

test.describe('with --no-auth', () => {
  test.use({ serverOptions: ['--no-auth'] });

  test('there is no sign-in', async ({ page, server }) => {
    await page.goto(server.url);
    await expect(page.getByText('No tables yet')).toBeVisible();
    await expect(button(page, 'Sign out')).toHaveCount(0);
  });
});
