import { bodyOf, client } from '../api/client';
import type { Body } from '../api/types';
import { useChange } from '../api/useChange';
import { navigate, tableHref } from '../lib/router';

/** Creates the dataset that `read` gives, and goes to where files are uploaded to it. */
export function useCreate(read: () => Body<'/datasets'>) {
  return useChange(async () => {
    const { Name } = await bodyOf(client.POST('/api/v1/datasets', { body: read() }));
    navigate(tableHref(Name, 'uploads'));
    return `Created ${Name}`;
  });
}
