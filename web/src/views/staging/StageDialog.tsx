import { useState, type ReactNode } from 'react';
import { useCall } from '../../api/hooks';
import { usePlace } from '../../shell/navigation';
import { Button, Checkbox } from '../../ui/controls';
import { Dialog } from '../../ui/Dialog';
import { TaskStatus } from '../../ui/states';
import { useStaging } from './stage';

interface Props {
  title: string;
  /** Gives the statements, or nothing if it has shown why not. */
  statements: () => Promise<string | undefined>;
  disabled?: boolean;
  onClose: () => void;
  children: (submit: () => void) => ReactNode;
}

/** The frame of every dialog that stages an edit. */
export function StageDialog({ title, statements, disabled, onClose, children }: Props) {
  const staging = useStaging();
  const { plan } = usePlace();
  const open = useCall('plan', plan ? { plan } : null).data;
  const extendable = open?.statements && Object.keys(open.states).every((state) => /pending|blocked/.test(state));
  const [extend, setExtend] = useState(false);

  const close = () => {
    staging.reset();
    onClose();
  };
  const stage = async () => {
    const text = await statements();
    if (text && (await staging.start({ statements: text, extend: extendable && extend ? plan : undefined }))) onClose();
  };
  const submit = () => void stage();
  return (
    <Dialog
      wide
      title={title}
      onClose={close}
      aside={
        extendable ? (
          <Checkbox checked={extend} onChange={setExtend}>
            Add to {plan}
          </Checkbox>
        ) : (
          <span className="muted">Nothing is written until you apply the plan.</span>
        )
      }
      action={
        <Button look="primary" disabled={disabled || staging.running} onClick={submit}>
          Stage with fan-out
        </Button>
      }
    >
      {children(submit)}
      <TaskStatus task={staging} doing="Staging" />
    </Dialog>
  );
}
