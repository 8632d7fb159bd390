import { writeFile } from 'node:fs/promises';
import { startServer } from '../tests/support/server.ts';
import { generateSchema, schemaFile } from './schema.ts';

const server = await startServer();
try {
  await writeFile(schemaFile, await generateSchema(server.url));
} finally {
  await server.stop();
}
