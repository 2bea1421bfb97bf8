import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeCompletion,
  completeFromList,
  ifNotIn,
  startCompletion,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { PostgreSQL, sql, SQLDialect, type SQLNamespace } from '@codemirror/lang-sql';
import { bracketMatching, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { Annotation, Compartment, EditorState } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder as placeholderText } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import { useEffect, useEffectEvent, useRef } from 'react';
import { nonce } from './nonce';

// Few keywords, so that attributes such as `name` and `status` are neither coloured nor crowded out of completion.
const dialect = SQLDialect.define({
  ...PostgreSQL.spec,
  keywords:
    'select from where and or not in is like ilike between as on using join inner left right full outer cross lateral ' +
    'anti semi asof group by having order asc desc limit offset distinct all any exists case when then else end with ' +
    'recursive union except intersect over partition window qualify filter cast unnest explain describe summarize ' +
    'exclude pivot insert into value values update set remove add delete',
  types: 'varchar integer bigint decimal double boolean json timestamp',
  builtin: 'count sum min max avg coalesce lower upper begins_with contains attribute_exists attribute_not_exists',
  caseInsensitiveIdentifiers: true,
});

export interface Mark {
  /** In UTF-16 units, as the editor counts. */
  offset: number;
  message: string;
}

interface EditorProps {
  label: string;
  value: string;
  onChange: (text: string) => void;
  onRun?: () => void;
  placeholder?: string;
  /** Tables and their attributes, for completion. */
  schema?: Record<string, string[]>;
  mark?: Mark;
}

const language = new Compartment();
const fromOutside = Annotation.define<boolean>();

export function Editor({ label, value, onChange, onRun, placeholder = '', schema, mark }: EditorProps) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const midWord = useRef(false);
  const changed = useEffectEvent(onChange);
  const run = useEffectEvent((editor: EditorView) => {
    midWord.current = false;
    closeCompletion(editor);
    onRun?.();
    return true;
  });

  useEffect(() => {
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      extensions: [
        EditorView.cspNonce.of(nonce),
        EditorView.contentAttributes.of({ 'aria-label': label }),
        EditorView.lineWrapping,
        lineNumbers(),
        history(),
        closeBrackets(),
        bracketMatching(),
        autocompletion({ icons: false }),
        placeholderText(placeholder),
        syntaxHighlighting(classHighlighter),
        language.of([]),
        keymap.of([
          { key: 'Mod-Enter', run: (editor) => run(editor) },
          { key: 'Tab', run: acceptCompletion },
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        EditorView.updateListener.of(({ docChanged, selectionSet, transactions, state }) => {
          if (docChanged || selectionSet) {
            const typed = transactions.some((each) => each.isUserEvent('input.type'));
            midWord.current = typed && state.wordAt(state.selection.main.head) !== null;
          }
          if (docChanged && !transactions.some((each) => each.annotation(fromOutside))) changed(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [label, placeholder]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.toString() === value) return;
    editor.dispatch({
      changes: { from: 0, to: editor.state.doc.length, insert: value },
      annotations: fromOutside.of(true),
    });
  }, [value, label, placeholder]);

  useEffect(() => {
    const attributes = [...new Set(Object.values(schema ?? {}).flat())].map((name) => ({
      label: name,
      apply: /^[a-z_]\w*$/i.test(name) ? name : `"${name.replaceAll('"', '""')}"`,
    }));
    const autocomplete = ifNotIn(['String', 'QuotedIdentifier', 'LineComment'], completeFromList(attributes));
    const bareAttributes = EditorState.languageData.of(() => [{ autocomplete }]);
    const support = sql({ dialect, schema: schema as SQLNamespace | undefined, upperCaseKeywords: true });
    const editor = view.current;
    editor?.dispatch({ effects: language.reconfigure([support, bareAttributes]) });
    // The names may arrive after the user has begun to type one.
    if (editor?.hasFocus && midWord.current) startCompletion(editor);
  }, [schema, label, placeholder]);

  useEffect(() => {
    const editor = view.current;
    if (!editor) return;
    const { state } = editor;
    const diagnostics = (mark ? [mark] : []).map(({ offset, message }) => {
      const from = Math.min(offset, state.doc.length);
      const to = state.wordAt(from)?.to ?? Math.min(from + 1, state.doc.length);
      return { from, to, message, severity: 'error' as const };
    });
    editor.dispatch(setDiagnostics(state, diagnostics));
  }, [mark]);

  return <div className="editor" ref={parent} />;
}
