import { useState } from 'react';
import { useAccess } from '../api/access';
import { client } from '../api/client';
import type { Pipeline } from '../api/types';

import { textOf } from '../lib/forms';
import { Confirm } from '../ui/Confirm';
import { Choice, Field } from '../ui/Field';
import { Icon } from '../ui/Icon';
import { Prose } from '../ui/Prose';
import { Note } from '../ui/States';
import { specText } from './status';

export function PauseResume({ pipeline }: { pipeline: Pipeline }) {
  const { can } = useAccess();
  const [asking, ask] = useState<'pause' | 'resume'>();
  if (!can('MANAGE', specText(pipeline, 'Table'))) return null;

  const { Name, Paused, State, Topics, LastError } = pipeline;
  const params = { path: { name: Name } };
  const pause = async () => {
    await client.POST('/api/v1/pipelines/{name}/pause', { params });
    return `Paused ${Name}`;
  };
  const resume = async (form: FormData) => {
    const body = {
      From: textOf(form, 'From') || undefined,
      Topic: textOf(form, 'Topic') || undefined,
    };
    await client.POST('/api/v1/pipelines/{name}/resume', { params, body });
    return `Resumed ${Name}`;
  };
  return (
    <>
      {(Paused || Topics.some((topic) => topic.State === 'paused')) && (
        <button aria-label={`Resume ${Name}`} onClick={() => ask('resume')}>
          <Icon name="play" />
          Resume…
        </button>
      )}
      {State !== 'paused' && (
        <button aria-label={`Pause ${Name}`} onClick={() => ask('pause')}>
          <Icon name="pause" />
          Pause…
        </button>
      )}
      {asking === 'pause' && (
        <Confirm title={`Pause ${Name}`} verb="Pause" change={pause} onClose={() => ask(undefined)}>
          <p>New records wait in Kafka, so resume it within the topic's retention.</p>
        </Confirm>
      )}
      {asking === 'resume' && (
        <Confirm
          title={`Resume ${Name}`}
          verb="Resume"
          change={resume}
          onClose={() => ask(undefined)}
        >
          {!Paused && LastError && (
            <Note tone="warn">
              <Prose text={LastError} />
            </Note>
          )}
          <Field
            name="From"
            label="From"
            placeholder="Where it stopped"
            hint="Or earliest, latest, table, committed, a time, or PARTITION:OFFSET. Moving back takes records again, and moving on skips them."
          />
          {Topics.length > 1 && (
            <Choice
              name="Topic"
              label="Topic"
              options={[['', 'All topics'], ...Topics.map(({ Topic }) => Topic)]}
            />
          )}
        </Confirm>
      )}
    </>
  );
}
