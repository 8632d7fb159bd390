import type { Cell } from '../api/sql';

const startsFormula = /^(\s*[=+\-@]|[\t\r])/;
const negativeNumber = /^-\d+(\.\d+)?(e[+-]?\d+)?$/i;

function field(cell: Cell): string {
  if (cell === null) return '';
  const text = startsFormula.test(cell) && !negativeNumber.test(cell) ? `'${cell}` : cell;
  // Some spreadsheets split at semicolons or tabs, which would start a new cell unguarded.
  return text === '' || /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** RFC 4180, with an apostrophe before whatever a spreadsheet would take for a formula. */
function toCsv(rows: Cell[][]): string {
  return rows.map((row) => `${row.map(field).join(',')}\r\n`).join('');
}

export function downloadCsv(name: string, rows: Cell[][]): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([toCsv(rows)], { type: 'text/csv;charset=utf-8' }));
  link.download = name;
  link.click();
  // The browser reads the blob after the click has returned.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
