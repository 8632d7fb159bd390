import { privileges, useAccess } from '../api/access';
import { api, onTable } from '../api/client';
import { runSql } from '../api/sql';
import type { Dataset } from '../api/types';
import { textOf } from '../lib/forms';
import { quote, quotePath } from '../lib/names';
import { Badge } from '../ui/Badge';
import { Card } from '../ui/Card';
import { ConfirmButton } from '../ui/Confirm';
import { DataTable } from '../ui/DataTable';
import { Choice, Field, type Option } from '../ui/Field';
import { Empty, Loaded } from '../ui/States';

const meanings: Record<string, string> = {
  SELECT: 'Read rows and metadata',
  INSERT: 'Append and upload, without reading',
  MODIFY: 'Read, change rows and schema, and compact',
  MANAGE: 'Everything, including rollback, drop and grants',
};

export function GrantsTab({ table }: { table: Dataset }) {
  const { can, isAdministrator } = useAccess();
  const manages = can('MANAGE', table.Name);
  const grants = api.useQuery('get', '/api/v1/datasets/{id}/grants', onTable(table.Name));
  const roles = api.useQuery('get', '/api/v1/roles', {}, { enabled: isAdministrator });
  const on = `ON TABLE ${quotePath(table.Name)}`;

  const grant = async (form: FormData) => {
    const [privilege, role] = [textOf(form, 'privilege'), textOf(form, 'role')];
    await runSql(`GRANT ${privilege} ${on} TO ROLE ${quote(role)}`);
    return `Granted ${privilege} to ${role}`;
  };
  const revoke = async (privilege: string, role: string) => {
    await runSql(`REVOKE ${privilege} ${on} FROM ROLE ${quote(role)}`);
    return `Revoked ${privilege} from ${role}`;
  };
  return (
    <Card
      title="Grants"
      note={
        manages
          ? 'Those that cover this table, and that you hold or manage'
          : 'Those that you hold on this table'
      }
      actions={
        manages && (
          <ConfirmButton
            label="Grant…"
            title={`Grant on ${table.Name}`}
            verb="Grant"
            change={grant}
          >
            <Field name="role" label="Role" list="roles" required />
            <datalist id="roles">
              {roles.data?.Roles.map(({ Name }) => (
                <option key={Name} value={Name} />
              ))}
            </datalist>
            <Choice
              name="privilege"
              label="Privilege"
              options={privileges.map((name): Option => [name, `${name}: ${meanings[name] ?? ''}`])}
            />
          </ConfirmButton>
        )
      }
    >
      <Loaded query={grants}>
        {({ Grants }) => (
          <DataTable
            label="Grants"
            rows={Grants}
            rowKey={(row) => JSON.stringify(row)}
            empty={<Empty title="No grant covers this table" />}
            columns={[
              { header: 'Role', cell: (row) => <strong>{row.Role}</strong> },
              { header: 'Privilege', cell: (row) => <Badge tone="info">{row.Privilege}</Badge> },
              { header: 'Allows', className: 'muted', cell: (row) => meanings[row.Privilege] },
              {
                header: 'Granted on',
                cell: ({ Namespace, Table }) =>
                  Table ? 'This table' : Namespace ? `Namespace ${Namespace}` : 'The warehouse',
              },
              manages && {
                header: <span className="unseen">Actions</span>,
                numeric: true,
                cell: ({ Table, Privilege, Role }) =>
                  Table && (
                    <ConfirmButton
                      danger
                      className="link"
                      label="Revoke…"
                      name={`Revoke ${Privilege} from ${Role}`}
                      title={`Revoke ${Privilege} from ${Role}`}
                      verb="Revoke"
                      change={() => revoke(Privilege, Role)}
                    >
                      <p>It applies at once, to open sessions too.</p>
                    </ConfirmButton>
                  ),
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
