import type { ReactNode } from 'react';
import type { Tone } from './controls';
import { classes } from './format';

export function Toolbar({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="toolbar">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

export const Spacer = () => <span className="spacer" />;

interface CardProps {
  title: string;
  aside?: ReactNode;
  /** No padding, for a table or a chart that runs to the edges. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, aside, flush, children }: CardProps) {
  return (
    <section className="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      <div className={flush ? 'flush' : 'padded'}>{children}</div>
    </section>
  );
}

export function Stat({ name, value, note, tone }: { name: string; value: string; note?: string; tone?: Tone }) {
  return (
    <div className={classes('stat', tone)}>
      <span>{name}</span>
      <strong>{value}</strong>
      {note && <small>{note}</small>}
    </div>
  );
}

interface TableProps {
  /** A heading that starts with > is aligned right, with its column. */
  headings: string[];
  rows: ReactNode[][];
  marked?: number;
}

/** For a handful of rows; Grid is for data. */
export function Table({ headings, rows, marked }: TableProps) {
  const align = (column: number) => (headings[column]?.startsWith('>') ? 'right' : undefined);
  return (
    <table className="table">
      <thead>
        <tr>
          {headings.map((heading, column) => (
            <th key={column} className={align(column)}>
              {heading.replace(/^>/, '')}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((cells, row) => (
          <tr key={row} className={row === marked ? 'marked' : undefined}>
            {cells.map((cell, column) => (
              <td key={column} className={align(column)}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
