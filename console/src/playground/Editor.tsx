import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeCompletion,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { keywordCompletionSource } from '@codemirror/lang-sql';
import { EditorView, keymap, lineNumbers, placeholder, tooltips } from '@codemirror/view';
import { useQueryClient } from '@tanstack/react-query';
import { useEffectEvent, useImperativeHandle, useLayoutEffect, useRef, type Ref } from 'react';
import { completeNames } from './completion';
import { dialect } from './dialect';
import { editorTheme } from './editorTheme';

export interface EditorHandle {
  /** Types at the cursor. */
  insert: (text: string) => void;
  /** The selection, or else everything. */
  script: () => string;
}

interface EditorProps {
  ref: Ref<EditorHandle>;
  value: string;
  onChange: (value: string) => void;
  onRun: () => void;
}

export function Editor({ ref, value, onChange, onRun }: EditorProps) {
  const queries = useQueryClient();
  const frame = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const changed = useEffectEvent(onChange);
  const run = useEffectEvent(onRun);

  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: frame.current ?? undefined,
      extensions: [
        keymap.of([
          {
            key: 'Mod-Enter',
            run: (target) => {
              closeCompletion(target);
              run();
              return true;
            },
          },
          // Otherwise Tab leaves the editor, so the keyboard is never trapped.
          { key: 'Tab', run: acceptCompletion },
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        history(),
        lineNumbers(),
        closeBrackets(),
        dialect,
        autocompletion({
          icons: false,

          override: [completeNames(queries), keywordCompletionSource(dialect, true)],
        }),
        tooltips({ position: 'fixed' }),
        placeholder('SELECT * FROM namespace.table LIMIT 100'),
        editorTheme,
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ 'aria-label': 'SQL' }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) changed(update.state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, [queries]);

  // Before the next keystroke, which a later effect would overwrite with the older text.
  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.toString() === value) return;
    const text = editor.state.toText(value);
    editor.dispatch({
      changes: { from: 0, to: editor.state.doc.length, insert: text },
      selection: { anchor: text.length },
    });
  }, [value]);

  useImperativeHandle(ref, () => ({
    insert: (text) => {
      view.current?.dispatch(view.current.state.replaceSelection(text));
      view.current?.focus();
    },
    script: () => {
      const state = view.current?.state;
      if (!state) return '';
      const { from, to } = state.selection.main;
      return state.sliceDoc(from, to) || state.doc.toString();
    },
  }));

  return <div className="editor" ref={frame} />;
}
