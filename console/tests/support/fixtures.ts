import { test as base, expect, type Page } from '@playwright/test';
import { startServer, type Server } from './server';
import { Tarn } from './tarn';

interface Fixtures {
  serverOptions: string[];
  server: Server;
  tarn: Tarn;
  /** Opens a link, and signs in there as the administrator or with another credential. */
  open: (link: string, credential?: string) => Promise<void>;
}

export async function signIn(page: Page, credential: string): Promise<void> {
  await page.getByLabel('Credential').fill(credential);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('button', { name: 'Sign out' })).toBeVisible();
}

/** Each test has its own server, and fails if the page breaks or reaches beyond that server. */
export const test = base.extend<Fixtures>({
  serverOptions: [[], { option: true }],
  server: async ({ serverOptions }, use) => {
    const server = await startServer(...serverOptions);
    await use(server);
    await server.stop();
  },
  tarn: async ({ server }, use) => use(await Tarn.connect(server)),
  page: async ({ page, server }, use) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(`page error: ${error.message}`));
    page.on('console', (message) => {
      // Refused requests are part of the tests. CSP violations and React's errors are not.
      if (message.type() === 'error' && !message.text().startsWith('Failed to load resource')) {
        faults.push(`console error: ${message.text()}`);
      }
    });
    page.on('request', (request) => {
      const { origin, protocol } = new URL(request.url());
      if (origin !== server.url && protocol !== 'data:') faults.push(`request to ${request.url()}`);
    });
    await use(page);
    expect(faults).toEqual([]);
  },
  open: async ({ page, server }, use) =>
    use(async (link, credential = server.credential) => {
      await page.goto(`${server.url}/#${link}`);
      await signIn(page, credential);
    }),
});

export { expect };
