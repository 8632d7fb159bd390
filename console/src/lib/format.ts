const whole = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });
const dollars = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });

export const none = '–';

export function count(value: number | null | undefined): string {
  return value == null ? none : whole.format(value);
}

export function compact(value: number): string {
  return brief.format(value);
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function bytes(value: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), units.length - 1);
  const scaled = value / 1024 ** power;
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))} ${units[power] ?? ''}`;
}

export function money(value: number): string {
  return value > 0 && value < 0.005 ? '< $0.01' : dollars.format(value);
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function duration(seconds: number): string {
  if (seconds > 0 && seconds < 1) return `${Math.ceil(seconds * 1000)} ms`;
  if (seconds < 60) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 172_800) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86_400)} days`;
}

/** In UTC, like Tarn's SQL. */
export function timestamp(time: string): string {
  return `${time.slice(0, 19).replace('T', ' ')} UTC`;
}

/** "small-files" as "Small files". */
export function title(name: string): string {
  return sentence(name.replaceAll('-', ' '));
}

/** The server's messages start in lower case, for the command line. Names and commands stay. */
export function sentence(text: string): string {
  return /^(?!tarn )[a-z]+(\s|$)/.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
}
