import { Plus, SearchX, X } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import type { ItemRow, ItemSource, Listing } from '../../api/calls';
import { useCall, useSettled, useTask } from '../../api/hooks';
import { preview } from '../../api/values';
import { go, usePlace } from '../../shell/navigation';
import { useSession, writeCount } from '../../shell/session';
import { Badge, Button, IconButton, Input } from '../../ui/controls';
import { amount, count, countOf, dollars } from '../../ui/format';
import { Spacer, Toolbar } from '../../ui/layout';
import { Empty, Loading, Notice, TaskStatus } from '../../ui/states';
import { Text } from '../../ui/ValueView';
import { ItemDetail } from './ItemDetail';
import { ItemDialog, type ItemEdit } from './ItemDialog';
import { ItemGrid } from './ItemGrid';

const firstLimit = 100;
const lastLimit = 10_000;

function Estimate({ source }: { source: string }) {
  const files = useSession().kind === 'files';
  const { data, error } = useCall(
    'estimate',
    { ...(JSON.parse(source) as ItemSource), limit: firstLimit },
    { keep: true },
  );
  if (error)
    return (
      <span className="clipped filter-fault" role="status" title={error.message}>
        {error.message}
      </span>
    );
  if (!data || files) return null;
  return (
    <span className="row estimate" role="status">
      <Badge tone={data.scan ? 'warn' : 'good'}>{data.route}</Badge>
      <span className="muted">
        {data.read_units === null ? 'size unknown' : `${data.bound} ${countOf(data.read_units, 'read unit')}`}
        {data.dollars !== null && ` · ${dollars(data.dollars)}`}
      </span>
    </span>
  );
}

function Totals({ listing, onMore, onCheck }: { listing: Listing; onMore?: () => void; onCheck: () => void }) {
  const drifted = listing.rows.filter((row) => row.findings.length > 0).length;
  return (
    <div className="status-bar">
      <span>
        {listing.more && 'First '}
        {countOf(listing.rows.length, 'item')}
        {listing.examined > listing.rows.length && ` of ${count(listing.examined)} read`}
        {listing.read_units > 0 && ` · ${countOf(listing.read_units, 'read unit')}`}
        {listing.check_read_units > 0 && `, and ${amount(listing.check_read_units)} to check copies`}
      </span>
      {listing.more &&
        (onMore ? (
          <button className="link" onClick={onMore}>
            Load more
          </button>
        ) : (
          'SQL has no such limit'
        ))}
      <Spacer />
      {listing.unchecked.length > 0 && (
        <button className="link clipped" title="These count many items, or take a Scan" onClick={onCheck}>
          Also check {listing.unchecked.join(', ')}
        </button>
      )}
      {drifted > 0 && <Badge tone="warn">{count(drifted)} with drift</Badge>}
    </div>
  );
}

export function Browser({ source, children }: { source: ItemSource; children: ReactNode }) {
  const task = useTask('items');
  const { run } = task;
  const sourceKey = JSON.stringify(source);
  const atFirst = { sourceKey, filter: source.filter ?? '', limit: firstLimit, check_all: false };
  const [asked, setAsked] = useState(atFirst);
  const { limit, check_all } = asked;
  if (asked.sourceKey !== sourceKey) setAsked(atFirst);
  const [selection, setSelection] = useState<{ listing: Listing; row: ItemRow }>();
  const [edit, setEdit] = useState<ItemEdit>();
  const draft = useSettled(JSON.stringify({ ...source, filter: asked.filter }));

  // After an apply the items are read again, but only once they are in view.
  const writes = writeCount.useValue();
  const [seenWrites, setSeenWrites] = useState(writes);
  if (usePlace().view === 'items' && seenWrites !== writes) setSeenWrites(writes);
  useEffect(
    () => void run({ ...(JSON.parse(sourceKey) as ItemSource), limit, check_all }),
    [run, sourceKey, limit, check_all, seenWrites],
  );

  const listing = task.data;
  const selected = selection?.listing === listing ? selection?.row : undefined;
  const applyFilter = () => {
    if (asked.filter === (source.filter ?? '')) void run({ ...source, limit, check_all });
    else go({ items: { ...source, filter: asked.filter } });
  };
  return (
    <>
      <Toolbar title="Items">
        <form
          className="row filter"
          onSubmit={(event) => {
            event.preventDefault();
            applyFilter();
          }}
        >
          <Input
            className="mono"
            label="Filter"
            placeholder={`${listing?.key[0] ?? 'id'} = '…' AND size(tags) > 2`}
            value={asked.filter}
            onChange={(filter) => setAsked({ ...asked, filter })}
          />
          <Button type="submit">Run</Button>
        </form>
        <Estimate source={draft} />
        <Spacer />
        <Button icon={Plus} disabled={!listing?.key.length} onClick={() => setEdit({ kind: 'add' })}>
          Add item
        </Button>
      </Toolbar>
      <div className="panes">
        <aside className="scroll side-menu">{children}</aside>
        <div className="pane">
          {source.link && (
            <div className="bar">
              <span className="clipped">
                {source.link.side === 'source' ? 'The source of' : 'The copies of'}{' '}
                <code>
                  <Text text={preview(source.link.ref)} />
                </code>{' '}
                under <strong>{source.link.rule}</strong>
              </span>
              <IconButton icon={X} label="Show them all" onClick={() => go({ items: { entity: source.entity } })} />
            </div>
          )}
          <TaskStatus task={task} doing="Reading" />
          {listing?.fault && <Notice tone="warn">Drift is not marked. {listing.fault}</Notice>}
          {!listing && task.running && <Loading />}
          {listing?.rows.length === 0 && (
            <Empty
              icon={SearchX}
              title={listing.more ? 'No match so far' : 'No items'}
              text={
                source.link?.side === 'source'
                  ? 'Nothing has this reference, so its copies are orphans.'
                  : source.filter && 'Nothing that was read fits the filter.'
              }
            />
          )}
          {!!listing?.rows.length && (
            <ItemGrid
              listing={listing}
              selectFirst={!!source.link}
              onSelect={(row) => setSelection({ listing, row })}
              onEdit={listing.key.length > 0 ? setEdit : undefined}
            />
          )}
          {listing && (
            <Totals
              listing={listing}
              onCheck={() => setAsked({ ...asked, check_all: true })}
              onMore={limit < lastLimit ? () => setAsked({ ...asked, limit: limit * 10 }) : undefined}
            />
          )}
        </div>
        {listing && selected && (
          <ItemDetail listing={listing} row={selected} onEdit={setEdit} onClose={() => setSelection(undefined)} />
        )}
      </div>
      {edit && listing && <ItemDialog listing={listing} edit={edit} onClose={() => setEdit(undefined)} />}
    </>
  );
}
