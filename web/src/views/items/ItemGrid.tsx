import { useCallback, useMemo } from 'react';
import type { ItemRow, Listing } from '../../api/calls';
import { own, preview } from '../../api/values';
import { Grid, widthFor, type Column } from '../../ui/Grid';
import { ValueText } from '../../ui/ValueView';
import type { ItemEdit } from './ItemDialog';

function textOf(row: ItemRow, name: string) {
  const value = own(row.item, name);
  return value ? preview(value) : '';
}

function Cell({ row, name, first }: { row: ItemRow; name: string; first: boolean }) {
  const value = own(row.item, name);
  // A finding about no one attribute, such as an orphan, marks the key.
  const finding = row.findings.find(({ attribute }) => attribute === name || (first && !attribute));
  if (!finding) return value && <ValueText value={value} />;
  const detail = finding.expected ? `should be ${preview(finding.expected)}` : (finding.reason ?? finding.rule);
  return (
    <span className="stale" title={`${finding.kind}: ${detail}`}>
      <ValueText value={value} />
    </span>
  );
}

interface Props {
  listing: Listing;
  selectFirst: boolean;
  onSelect: (row: ItemRow) => void;
  onEdit?: (edit: ItemEdit) => void;
}

export function ItemGrid({ listing, selectFirst, onSelect, onEdit }: Props) {
  const columns = useMemo(
    () =>
      listing.columns.map((name, index): Column<ItemRow> => ({
        name,
        width: Math.min(
          260,
          widthFor(
            name,
            listing.rows.slice(0, 100).map((row) => textOf(row, name)),
          ),
        ),
        pinned: index === 0 ? 'left' : undefined,
        cell: (row) => <Cell row={row} name={name} first={index === 0} />,
        text: (row) => textOf(row, name),
      })),
    [listing],
  );
  const load = useCallback(
    (offset: number, limit: number) => Promise.resolve(listing.rows.slice(offset, offset + limit)),
    [listing],
  );
  return (
    <Grid
      label="Items"
      columns={columns}
      count={listing.rows.length}
      load={load}
      selectFirst={selectFirst}
      onSelect={onSelect}
      onKey={({ item }, key) => {
        if (key === 'Enter') onEdit?.({ kind: 'edit', item });
        if (key === 'Delete') onEdit?.({ kind: 'delete', item });
      }}
    />
  );
}
