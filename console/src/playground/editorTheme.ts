import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

/** In the console's own colors, so that it follows the theme. */
export const editorTheme = [
  EditorView.theme({
    '&': { height: '100%' },
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.6' },
    '.cm-content': { padding: '10px 0', caretColor: 'var(--text)' },
    '.cm-placeholder': { color: 'var(--muted)' },
    '.cm-gutters': { border: 'none', background: 'var(--surface)', color: 'var(--muted)' },
    '.cm-lineNumbers .cm-gutterElement': { padding: '0 8px 0 14px' },
    '.cm-tooltip': {
      border: '1px solid var(--edge)',
      borderRadius: 'var(--radius)',
      background: 'var(--surface)',
      overflow: 'hidden',
    },
    '.cm-tooltip.cm-tooltip-autocomplete > ul': { fontFamily: 'var(--mono)', fontSize: '12px' },
    '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { display: 'flex', padding: '4px 10px' },
    '.cm-tooltip-autocomplete ul li[aria-selected]': {
      background: 'var(--accent)',
      color: 'var(--on-accent)',
    },
    '.cm-completionDetail': {
      marginLeft: 'auto',
      paddingLeft: '20px',
      fontStyle: 'normal',
      opacity: '0.75',
    },
    '.cm-completionMatchedText': { fontWeight: 'bold', textDecoration: 'none' },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.typeName], color: 'var(--info)' },
      { tag: tags.string, color: 'var(--good)' },
      { tag: [tags.number, tags.bool, tags.null], color: 'var(--warn)' },
      { tag: tags.comment, color: 'var(--muted)' },
    ]),
  ),
];
