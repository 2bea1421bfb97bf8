import { useState } from 'react';
import type { Listing } from '../../api/calls';
import type { ItemField } from '../../api/form';
import { useCall, useTask } from '../../api/hooks';
import { keyText, type Item } from '../../api/values';
import { ItemFields } from '../../ui/ItemFields';
import { Pending, Problem } from '../../ui/states';
import { Text } from '../../ui/ValueView';
import { StageDialog } from '../staging/StageDialog';

export interface ItemEdit {
  kind: 'add' | 'edit' | 'delete';
  item?: Item;
}

const titles = { add: 'Add an item to', edit: 'Edit an item of', delete: 'Delete an item from' };

export function ItemDialog({ listing, edit, onClose }: { listing: Listing; edit: ItemEdit; onClose: () => void }) {
  const subject = { table: listing.table, item: edit.item && JSON.stringify(edit.item) };
  const stored = useCall('item_fields', edit.kind === 'delete' ? null : subject);
  const [changed, setChanged] = useState<ItemField[]>();
  const statement = useTask('item_edit');
  const key = Object.fromEntries(Object.entries(edit.item ?? {}).filter(([name]) => listing.key.includes(name)));
  return (
    <StageDialog
      title={`${titles[edit.kind]} ${listing.table}`}
      disabled={edit.kind !== 'delete' && !changed}
      statements={() => statement.run({ ...subject, fields: changed })}
      onClose={onClose}
    >
      {() => (
        <>
          {edit.kind === 'delete' && (
            <p>
              The plan will delete{' '}
              <code>
                <Text text={keyText(key, listing.key)} />
              </code>
              , and show what that does to the items that copy from it.
            </p>
          )}
          {edit.kind !== 'delete' && !stored.data && <Pending query={stored} />}
          {edit.kind !== 'delete' && stored.data && (
            <ItemFields
              fields={changed ?? stored.data}
              onChange={setChanged}
              fixed={edit.item ? listing.key.length : 0}
            />
          )}
          <Problem error={statement.error} />
        </>
      )}
    </StageDialog>
  );
}
