import openapiTS, { astToString, type OpenAPI3 } from 'openapi-typescript';

export const schemaFile = new URL('../src/api/schema.d.ts', import.meta.url);

interface Document {
  paths: Record<string, Record<string, { responses: { default?: unknown } }>>;
}

/** The TypeScript types of Tarn's own API, as the server at `url` describes it. */
export async function generateSchema(url: string): Promise<string> {
  const response = await fetch(`${url}/api/v1/openapi.json`);
  const document = (await response.json()) as Document;
  const routes = Object.entries(document.paths).filter(([path]) => path.startsWith('/api/v1/'));

  // Every route spells out the same error, which would be half of the file.
  let failure: unknown;
  for (const { responses } of routes.flatMap(([, methods]) => Object.values(methods))) {
    failure = responses.default ?? failure;
    responses.default = { $ref: '#/components/responses/Failure' };
  }
  const reduced = {
    ...document,
    paths: Object.fromEntries(routes),
    components: { responses: { Failure: failure } },
  };
  const types = await openapiTS(reduced as unknown as OpenAPI3, { emptyObjectsUnknown: true });
  return `// Generated from the OpenAPI document by \`npm run generate\`.\n\n${astToString(types)}`;
}
