const shapes = {
  check: 'M3 8.5l3.2 3.2L13 4.8',
  warning: 'M8 2.2l6.3 11.3H1.7zM8 6.5v3.2M8 11.6v.1',
  info: 'M8 1.8a6.2 6.2 0 100 12.4A6.2 6.2 0 008 1.8zM8 7.5V11M8 5.1v.1',
  search: 'M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.4 10.4L14 14',
  plus: 'M8 3v10M3 8h10',
  close: 'M4 4l8 8M12 4l-8 8',
  play: 'M4.5 2.8v10.4L13 8z',
  pause: 'M5.5 3v10M10.5 3v10',
  table: 'M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13',
  branch: 'M4.5 2v12M11.5 3v2.5c0 3-7 2-7 5.5',
  tag: 'M2.5 2.5H8l5.5 5.5L8 13.5 2.5 8zM5.5 5.5v.1',
  download: 'M8 2.5v8M4.5 7.2L8 10.7l3.5-3.5M3 13.5h10',
  upload: 'M8 11V3M4.5 6.3L8 2.8l3.5 3.5M3 13.5h10',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3',
  chevron: 'M6 3.5L10.5 8 6 12.5',
  down: 'M8 3v10M4.5 9.5L8 13l3.5-3.5',
  up: 'M8 13V3M4.5 6.5L8 3l3.5 3.5',
  theme: 'M13.5 9.6A5.8 5.8 0 016.4 2.5a5.8 5.8 0 107.1 7.1z',
};

export type IconName = keyof typeof shapes;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={shapes[name]} />
    </svg>
  );
}
