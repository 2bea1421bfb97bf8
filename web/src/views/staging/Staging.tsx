import { GitCompareArrows, PenLine, RefreshCw, Wrench } from 'lucide-react';
import { useEffect, useState } from 'react';
import { useCall } from '../../api/hooks';
import { go, usePlace } from '../../shell/navigation';
import { Button, IconButton, Select } from '../../ui/controls';
import { Editor } from '../../ui/Editor';
import { Spacer, Toolbar } from '../../ui/layout';
import { Empty, Failed, Pending, TaskStatus } from '../../ui/states';
import { PlanReview } from './PlanReview';
import { refreshPlans, useExtendablePlan, useStaging } from './stage';
import { StageDialog } from './StageDialog';

const readAgain = () => void refreshPlans();

function StatementDialog({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState('');
  const { plan } = useExtendablePlan();
  const [chosen, choose] = useState(false);
  return (
    <StageDialog
      title="Stage an edit"
      statements={() => Promise.resolve(text)}
      extension={plan && { plan: plan.plan, chosen, choose }}
      disabled={!text.trim()}
      onClose={onClose}
    >
      {(submit) => (
        <>
          <p className="muted">
            UPDATE, INSERT or DELETE, on an entity or a table, with values from a query if you like. Separate several
            with semicolons.
          </p>
          <Editor
            label="Statements"
            placeholder="UPDATE user SET name = 'Mara V.' WHERE userId = '12'"
            value={text}
            onChange={setText}
            onRun={submit}
          />
        </>
      )}
    </StageDialog>
  );
}

export default function Staging() {
  const place = usePlace();
  const plans = useCall('plans', {});
  const rules = useCall('rules', {});
  const staging = useStaging();
  const [editing, setEditing] = useState(false);
  const names = plans.data ?? [];
  const plan = place.plan ?? names[0];

  // The command line may have changed the files meanwhile.
  useEffect(() => {
    addEventListener('focus', readAgain);
    return () => removeEventListener('focus', readAgain);
  }, []);

  const actions = (
    <>
      <Button icon={PenLine} onClick={() => setEditing(true)}>
        Stage an edit
      </Button>
      {rules.data !== null && (
        <Button icon={Wrench} disabled={staging.running} onClick={() => void staging.start({})}>
          Stage all repairs
        </Button>
      )}
    </>
  );
  return (
    <>
      <Toolbar title="Staging">
        {plan && (
          <Select
            label="Plan"
            value={plan}
            onChange={(plan) => go({ plan })}
            choices={[...new Set([...names, plan])]}
          />
        )}
        <IconButton icon={RefreshCw} label="Read the plans again" onClick={readAgain} />
        <Spacer />
        {plan && actions}
      </Toolbar>
      <Failed query={rules} />
      <TaskStatus task={staging} doing="Staging" />
      {plan && (
        <PlanReview key={plan} plan={plan} staging={staging.running} onStage={(args) => void staging.start(args)} />
      )}
      {!plan && !plans.data && <Pending query={plans} />}
      {!plan && plans.data && (
        <Empty
          icon={GitCompareArrows}
          title="Nothing is staged"
          text="Every change is first written to a plan: a priced diff that you review here before anything reaches the table."
        >
          {actions}
        </Empty>
      )}
      {editing && <StatementDialog onClose={() => setEditing(false)} />}
    </>
  );
}
