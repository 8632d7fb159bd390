import type { components, paths } from './schema';

type Json<T> = T extends { content: { 'application/json': infer Body } } ? Body : never;
type Route = keyof paths extends infer P ? (P extends `/api/v1${infer R}` ? R : never) : never;
type Operation<R extends Route, M extends 'get' | 'post' | 'put'> = paths[`/api/v1${R}`][M];

/** The body of a route's successful reply. */
export type Reply<R extends Route, M extends 'get' | 'post' | 'put' = 'get'> =
  Operation<R, M> extends { responses: { 200: infer Success } } ? Json<Success> : never;

/** The body that a POST to a route takes. */
export type Body<R extends Route> =
  Operation<R, 'post'> extends { requestBody?: infer Request } ? Json<Request> : never;

export type Failure = Json<components['responses']['Failure']>['Error'];
export type Caller = Reply<'/whoami'>;
export type Overview = Reply<'/overview'>;
export type Dataset = Reply<'/datasets/{id}'>;
export type Template = Reply<'/templates/{name}'>;
export type Finding = Reply<'/datasets/{id}/health'>['Findings'][number];
export type Partition = Reply<'/datasets/{id}/partitions'>['Partitions'][number];
export type Snapshot = Reply<'/datasets/{id}/snapshots'>['Snapshots'][number];
export type Optimizer = Reply<'/datasets/{id}/optimizers', 'put'>;
export type Upload = Reply<'/datasets/{id}/files/{file}'>;
export type Pipeline = Reply<'/pipelines/{name}'>;
export type SqlColumn = Reply<'/sql', 'post'>['Columns'][number];
