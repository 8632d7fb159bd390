import type { Body } from '../api/types';
import { listOf } from '../lib/forms';

export const blankColumn = { Name: '', Type: 'string', Required: false, Comment: '' };
export const blankPartition = { ColumnName: '', Transformation: 'None', TransformationInput: '' };
export const blankProperty = { Key: '', Value: '' };

/** What the form holds, as it was typed. */
export const blankDraft = {
  Namespace: '',
  Table: '',
  Format: '',
  Owner: '',
  Sensitivity: '',
  ClusterBy: '',
  Columns: [] as (typeof blankColumn)[],
  Partitions: [] as (typeof blankPartition)[],
  Properties: [] as (typeof blankProperty)[],
};

export type Draft = typeof blankDraft;

export function takesInput(transformation: string): boolean {
  return transformation === 'Bucket' || transformation === 'Truncate';
}

/** The request for a draft. What is empty is left out, so that the template's value applies. */
export function bodyOfDraft(draft: Draft, template: string | undefined): Body<'/datasets'> {
  const text = (value: string) => value.trim() || undefined;
  const list = <T>(items: T[]) => (items.length > 0 ? items : undefined);
  const properties = list(draft.Properties.filter(({ Key }) => text(Key)));
  return {
    Name: `${draft.Namespace.trim()}.${draft.Table.trim()}`,
    Template: template,
    Format: text(draft.Format),
    Owner: text(draft.Owner),
    Sensitivity: text(draft.Sensitivity),
    ClusterBy: list(listOf(draft.ClusterBy)),
    Columns: list(
      draft.Columns.map((column) => ({
        ...column,
        Name: column.Name.trim(),
        Comment: text(column.Comment),
      })),
    ),
    Partitions: list(
      draft.Partitions.map(({ ColumnName, Transformation, TransformationInput }) => ({
        ColumnName,
        Transformation,
        TransformationInput: takesInput(Transformation) ? Number(TransformationInput) : undefined,
      })),
    ),
    Properties:
      properties && Object.fromEntries(properties.map(({ Key, Value }) => [Key.trim(), Value])),
  };
}
