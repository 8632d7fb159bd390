import { useState } from 'react';
import { useAccess } from '../api/access';
import { api } from '../api/client';
import { href, useRoute, useTitle } from '../lib/router';
import { Empty, Loaded } from '../ui/States';
import { Tabs } from '../ui/Tabs';
import { DatasetForm } from './DatasetForm';
import { blankColumn, blankDraft } from './draft';
import { JsonForm } from './JsonForm';
import { Templates } from './Templates';
import './create.css';

export function NewDatasetPage({ way = 'form' }: { way?: string }) {
  useTitle('New dataset');
  const { canCreate } = useAccess();
  const { template } = useRoute().query;
  const templates = api.useQuery('get', '/api/v1/templates');
  // Held here, so that a look at another tab loses nothing.
  const [draft, setDraft] = useState(blankDraft);
  const [json, setJson] = useState('');

  if (!canCreate) {
    return (
      <Empty icon="info" title="You may not create datasets">
        That takes the MODIFY privilege on a namespace.
      </Empty>
    );
  }
  const chosen = templates.data?.Templates.find(({ Name }) => Name === template);
  const ways = { form: 'Form', templates: 'Templates', json: 'JSON' };
  const current = way in ways ? way : 'form';
  return (
    <div className="page narrow">
      <h1>New dataset</h1>
      <Tabs
        label="Ways to create"
        tabs={Object.entries(ways).map(([id, label]) => ({
          label,
          href: href(['new', id], { template }),
          current: id === current,
        }))}
      />
      {current === 'form' && (
        <DatasetForm
          draft={
            draft.Columns.length > 0 || template ? draft : { ...draft, Columns: [blankColumn] }
          }
          onChange={setDraft}
          templateName={template}
          template={chosen}
        />
      )}
      {current === 'templates' && (
        <Loaded query={templates}>{(data) => <Templates templates={data.Templates} />}</Loaded>
      )}
      {current === 'json' && <JsonForm text={json} onChange={setJson} />}
    </div>
  );
}
