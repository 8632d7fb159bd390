import { expect, type Locator, type Page } from '@playwright/test';
import { readFile } from 'node:fs/promises';

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole('button', { name, exact: true });

export const link = (within: Page | Locator, name: string) =>
  within.getByRole('link', { name, exact: true });

export const card = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

export const rows = (page: Page, table: string) =>
  page.getByRole('table', { name: table, exact: true }).locator('tbody tr');

export const editor = (page: Page) => page.getByRole('textbox', { name: 'SQL' });

export async function openTab(page: Page, name: string): Promise<void> {
  const tab = link(page.getByRole('navigation', { name: 'Table', exact: true }), name);
  await tab.click();
  await expect(tab).toHaveAttribute('aria-current', 'page');
}

/** Waits until nothing on the page is loading, so that what is absent is not merely late. */
export async function loaded(page: Page): Promise<void> {
  await expect(page.getByRole('progressbar')).toHaveCount(0);
}

/** Goes ahead in the open dialog, and waits for the change to succeed. */
export async function confirm(page: Page, verb: string): Promise<void> {
  await button(page.getByRole('dialog'), verb).click();
  await expect(page.getByRole('dialog')).toHaveCount(0);
}

export async function run(page: Page, sql: string): Promise<void> {
  await editor(page).fill(sql);
  await expect(button(page, 'Run')).toBeEnabled();
  await page.keyboard.press('ControlOrMeta+Enter');
}

export async function upload(page: Page, name: string, content: string): Promise<void> {
  const chooser = page.waitForEvent('filechooser');
  await button(page, 'Choose files').click();
  await (await chooser).setFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(content) });
  await expect(page.getByRole('checkbox', { name: `Choose ${name}` })).toBeChecked();
}

export async function download(page: Page): Promise<string> {
  const started = page.waitForEvent('download');
  await button(page, 'Download CSV').click();
  return readFile(await (await started).path(), 'utf8');
}
