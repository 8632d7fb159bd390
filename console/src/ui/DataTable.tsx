import { getCoreRowModel, useReactTable } from '@tanstack/react-table';
import type { ReactNode } from 'react';
import { useRoute } from '../lib/router';
import { Icon } from './Icon';

export interface Column<Row> {
  header: ReactNode;
  cell: (row: Row) => ReactNode;
  numeric?: boolean;
  className?: string;
  /** The value of `sort` in the address that has the server order the rows by this column. */
  sort?: string;
  ascending?: boolean;
}

interface DataTableProps<Row> {
  label: string;
  rows: Row[];
  /** `false` stands for a column that this caller does not get. */
  columns: (Column<Row> | false)[];
  /** Keeps a row's open dialog with that row when a refresh moves it. */
  rowKey?: (row: Row) => string;
  sortedBy?: string;
  empty?: ReactNode;
}

export function DataTable<Row>({
  label,
  rows,
  rowKey,
  sortedBy,
  empty,
  ...props
}: DataTableProps<Row>) {
  const { linkWith } = useRoute();
  const columns = props.columns.filter((column) => column !== false);
  const table = useReactTable({
    data: rows,
    columns: columns.map((_, index) => ({ id: String(index) })),
    getRowId: rowKey,
    getCoreRowModel: getCoreRowModel(),
    manualPagination: true,
    manualSorting: true,
  });
  if (rows.length === 0 && empty) return empty;

  const classOf = (column: Column<Row>) => (column.numeric ? 'numeric' : column.className);
  const heading = (column: Column<Row>, index: number) => {
    const sorted = column.sort !== undefined && column.sort === sortedBy;
    const order = column.ascending ? 'ascending' : 'descending';
    return (
      <th
        key={index}
        scope="col"
        className={classOf(column)}
        aria-sort={sorted ? order : undefined}
      >
        {column.sort ? (
          <a href={linkWith({ sort: column.sort, page: null })}>
            {column.header}
            {sorted && <Icon name={column.ascending ? 'up' : 'down'} />}
          </a>
        ) : (
          column.header
        )}
      </th>
    );
  };
  return (
    <div className="table-frame">
      <table aria-label={label}>
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>
          {table.getRowModel().rows.map((row) => (
            <tr key={row.id}>
              {columns.map((column, index) => (
                <td key={index} className={classOf(column)}>
                  {column.cell(row.original)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
