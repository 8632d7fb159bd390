import type { Template } from '../api/types';
import { href } from '../lib/router';
import { partitionText } from '../table/About';
import { Badge } from '../ui/Badge';
import { Card } from '../ui/Card';

export function TemplateSummary({ template }: { template: Template }) {
  const layout = [
    template.Partitions.length > 0 &&
      `Partitioned by ${template.Partitions.map(partitionText).join(', ')}`,
    template.ClusterBy.length > 0 && `Clustered by ${template.ClusterBy.join(', ')}`,
  ];
  return (
    <div className="padded stack">
      {template.Description && <p>{template.Description}</p>}
      <p className="row">
        {template.Columns.map(({ Name, Type }) => (
          <code key={Name} className="chip">
            {Name} <span className="muted">{Type}</span>
          </code>
        ))}
      </p>
      <p className="muted">{layout.filter(Boolean).join('. ') || 'Not partitioned'}</p>
    </div>
  );
}

export function Templates({ templates }: { templates: Template[] }) {
  return (
    <div className="columns level">
      {templates.map((template) => (
        <Card
          key={template.Name}
          title={template.Name}
          note={template.BuiltIn && <Badge>Built in</Badge>}
          actions={
            <a className="button" href={href(['new', 'form'], { template: template.Name })}>
              Use this template
            </a>
          }
        >
          <TemplateSummary template={template} />
        </Card>
      ))}
    </div>
  );
}
