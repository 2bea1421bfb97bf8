/** What a row of an editable list needs: a way to change itself and a way to leave. */
export function rowEditor<Row>(rows: Row[], index: number, onChange: (rows: Row[]) => void) {
  return {
    change: (part: Partial<Row>) => onChange(rows.map((row, at) => (at === index ? { ...row, ...part } : row))),
    remove: () => onChange(rows.toSpliced(index, 1)),
  };
}
