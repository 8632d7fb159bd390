import { sentence } from '../lib/format';

/** A message from the server, whose commands stand between backquotes. */
export function Prose({ text }: { text: string | null | undefined }) {
  return sentence(text ?? '')
    .split(/`(tarn [^`]+)`/)
    .map((part, index) =>
      index % 2 ? (
        <code key={index} className="command">
          {part}
        </code>
      ) : (
        part
      ),
    );
}
