import { SQLDialect } from '@codemirror/lang-sql';

/** The words of Tarn's SQL that are worth a color and a completion. */
export const dialect = SQLDialect.define({
  keywords:
    `add all alter and anti as asc asof begin between branch by call case cast cluster column
    columns comment commit create cross database databases delete desc describe distinct drop else
    end except exclude exists explain false filter for from full grant group having if ilike in
    inner insert intersect into is join lateral left like limit matched merge namespace not null
    nulls of offset on optimize or order outer over overwrite partition partitioned pivot qualify
    recursive rename replace restore retain revoke right role rollback select semi set show table
    tables tag tblproperties then to true truncate union unpivot update use using vacuum values
    version view when where window with zorder`.replace(/\s+/g, ' '),
  types:
    'array bigint binary boolean date decimal double float int interval map string struct time timestamp timestamptz uuid varchar',
  builtin:
    'avg coalesce count date_trunc max min round row_number strftime sum table_changes unnest',
  identifierQuotes: '"`',
  doubleDollarQuotedStrings: true,
});
