import { useState } from 'react';
import { Tabs } from '../../ui/controls';
import { Toolbar } from '../../ui/layout';
import { Advice } from './Advice';
import { ItemSize } from './ItemSize';
import { MonthlyBill } from './MonthlyBill';

const parts = [
  { value: 'advice', text: 'Design advice', Part: Advice },
  { value: 'bill', text: 'Monthly bill', Part: MonthlyBill },
  { value: 'item', text: 'Item size', Part: ItemSize },
];

export default function Cost() {
  const [shown, setShown] = useState('advice');
  return (
    <>
      <Toolbar title="Cost and advice">
        <Tabs look="segments" label="Calculator" value={shown} onChange={setShown} tabs={parts} />
      </Toolbar>
      {parts.map(({ value, Part }) => (
        <div key={value} className="panes" hidden={value !== shown}>
          <Part />
        </div>
      ))}
    </>
  );
}
