import { readFile } from 'node:fs/promises';
import { generateSchema, schemaFile } from '../scripts/schema';
import { expect, test } from './support/fixtures';

test('the generated client matches the OpenAPI document that the server gives', async ({
  server,
}) => {
  const same = (await generateSchema(server.url)) === (await readFile(schemaFile, 'utf8'));
  expect(same, 'src/api/schema.d.ts is stale: run `npm run generate`').toBe(true);
});
