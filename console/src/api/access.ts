import { createContext, use } from 'react';
import { splitName } from '../lib/names';
import type { Caller } from './types';

export const privileges = ['SELECT', 'INSERT', 'MODIFY', 'MANAGE'] as const;
export type Privilege = (typeof privileges)[number];
type Grant = Caller['Grants'][number];

export const CallerContext = createContext<Caller>({ Name: '', Roles: [], Grants: [] });

function includes(held: string, wanted: string): boolean {
  return held === wanted || held === 'MANAGE' || (held === 'MODIFY' && wanted !== 'MANAGE');
}

function covers(grant: Grant, namespace: string, table?: string): boolean {
  if (!grant.Namespace) return true;
  const granted = grant.Namespace.toLowerCase();
  const asked = namespace.toLowerCase();
  if (!grant.Table) return asked === granted || asked.startsWith(`${granted}.`);
  return asked === granted && grant.Table.toLowerCase() === table?.toLowerCase();
}

/** What the caller may do, by the server's rules. It only chooses which controls to show. */
export function useAccess() {
  const caller = use(CallerContext);
  const holds = (privilege: string, namespace: string, table?: string) =>
    caller.Grants.some(
      (grant) => includes(grant.Privilege, privilege) && covers(grant, namespace, table),
    );
  const creating = caller.Grants.filter(
    (grant) => !grant.Table && includes(grant.Privilege, 'MODIFY'),
  );
  return {
    caller,
    can: (privilege: string, table: string) => holds(privilege, ...splitName(table)),
    isAdministrator: holds('MANAGE', ''),
    canCreate: creating.length > 0,
    /** Namespaces named by the grants that allow creating tables. */
    createsIn: creating.flatMap((grant) => grant.Namespace ?? []),
  };
}
