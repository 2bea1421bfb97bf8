import { ChevronDown, ChevronRight, CircleCheck, Play, RotateCw, Undo2 } from 'lucide-react';
import { useEffect, useEffectEvent, useState } from 'react';
import { refresh } from '../../api/cache';
import type { Args, Result } from '../../api/client';
import { useCall, useTask } from '../../api/hooks';
import type { Direction, PlanSummary, Rejection } from '../../api/types';
import { useSession, writeCount } from '../../shell/session';
import { Button, IconButton } from '../../ui/controls';
import { amount, countOf, moment } from '../../ui/format';
import { Spacer } from '../../ui/layout';
import { Empty, Notice, Pending, Problem, TaskStatus, Words } from '../../ui/states';
import { Text } from '../../ui/ValueView';
import { AllowRepairs } from '../overview/AllowRepairs';
import { Changes } from './Changes';
import { Effects } from './Effects';
import { Outcome } from './Outcome';
import { RunDialog } from './RunDialog';
import { refreshPlans, review } from './stage';
import { hasAny, total } from './states';

function Cost({ summary: { cost, scans } }: { summary: PlanSummary }) {
  if (cost.writes === 0) return <span>Nothing left to write</span>;
  const scanned = Object.keys(scans);
  return (
    <span className="clipped" title={cost.prices}>
      <strong>
        {countOf(cost.writes, 'write')} · {cost.dollars_text ?? 'no price for this region'}
      </strong>
      {amount(cost.table_write_units)} table + {amount(cost.index_write_units)} index write units,{' '}
      {countOf(cost.read_units, 'read unit')}
      {scanned.length > 0 && `, with a Scan of ${scanned.join(' and ')}`}
      {cost.leaves_out_scans && ', of unknown size and price'}
    </span>
  );
}

function Heading({ summary: { statements, place, created, hash } }: { summary: PlanSummary }) {
  const [whole, setWhole] = useState(false);
  return (
    <>
      <div className="bar plan-heading">
        {statements && (
          <IconButton
            icon={whole ? ChevronDown : ChevronRight}
            label="Show the whole statement"
            aria-expanded={whole}
            repeatable
            onClick={() => setWhole(!whole)}
          />
        )}
        <code className="clipped">{statements ? <Text text={statements} /> : 'Repair of drift'}</code>
        <Spacer />
        <span className="muted" title={`Made for ${place}`}>
          {moment(created)}
        </span>
        <code className="muted" title={`Plan hash ${hash}`}>
          {hash.slice(0, 12)}
        </code>
      </div>
      {whole && (
        <pre className="code plan-statements" tabIndex={0} aria-label="The whole statement">
          <Text text={statements} whole />
        </pre>
      )}
    </>
  );
}

function RejectionNote({ restored, result }: { restored: boolean; result: Result<'reject'> }) {
  if (restored && result.selected === 0)
    return <Notice tone="warn">That depends on another rejected change, which must be restored first.</Notice>;
  if (result.dependents === 0) return null;
  return (
    <Notice tone="plain">
      Also {restored ? 'restored' : 'rejected'} {countOf(result.dependents, 'change')} that depended on it.
    </Notice>
  );
}

/** What a run has left for a person to decide. */
function Leftovers({ summary: { states, retried_as } }: { summary: PlanSummary }) {
  const openRetry = (
    <Button small onClick={() => review(retried_as)}>
      Open {retried_as}
    </Button>
  );
  return (
    <>
      {!!states.unknown && (
        <Notice tone="warn">
          <strong>{countOf(states.unknown, 'change')} may or may not have been written.</strong> No run or retry takes
          up an unknown change. Look at its item, correct that if need be, and then reject the change.
        </Notice>
      )}
      {retried_as && (
        <Notice tone="accent" action={openRetry}>
          What this plan left unwritten was staged again.
        </Notice>
      )}
    </>
  );
}

interface Props {
  plan: string;
  /** Another plan is about to take this one's place, and would hide a run that began now. */
  staging: boolean;
  onStage: (args: Args<'stage'>) => void;
}

export function PlanReview({ plan, staging, onStage }: Props) {
  const session = useSession();
  const query = useCall('plan', { plan });
  const rejection = useTask('reject');
  const [restored, setRestored] = useState(false);
  const run = useTask('run');
  // The hash is fixed when the dialog opens: a plan that changes behind it is refused.
  const [asked, setAsked] = useState<{ direction: Direction; hash: string }>();
  const summary = query.data;

  const finished = () => {
    writeCount.set(writeCount.get() + 1);
    void refreshPlans();
    void refresh('last_audit');
  };
  const rejoin = useEffectEvent((task: number) => {
    if (!run.running) void run.join(task).then(finished);
  });
  const runningTask = summary?.running;
  useEffect(() => {
    if (runningTask) rejoin(runningTask);
  }, [runningTask]);

  if (!summary) return <Pending query={query} />;
  const { states, hash } = summary;
  const busy = staging || run.running || query.isFetching || rejection.running;
  // Until the rows have caught up with one rejection, the next could not be of what is on screen.
  const reject = (what: Rejection) => {
    if (rejection.running || query.isFetching) return;
    setRestored(!!what.restore);
    void rejection.run({ plan, hash, ...what }).then(refreshPlans);
  };
  const toWrite = hasAny(states, ['pending', 'sending', 'skipped', 'undoing', 'undone']);
  const toUndo = hasAny(states, ['sending', 'applied', 'undoing']);

  return (
    <>
      <Heading summary={summary} />
      {summary.effects.length > 0 && <Effects effects={summary.effects} />}
      <Problem error={query.error ?? rejection.error} />
      {!rejection.running && rejection.data && <RejectionNote restored={restored} result={rejection.data} />}
      {summary.warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          <Words text={warning} />
        </Notice>
      ))}
      {!summary.statements && (
        <AllowRepairs rules={summary.held_back} onAllowed={() => onStage({ rules: summary.held_back })} />
      )}
      <TaskStatus task={run} doing="Writing" />
      {!run.running && run.data && <Outcome result={run.data} />}
      {!run.running && <Leftovers summary={summary} />}
      {total(states) === 0 ? (
        <Empty
          icon={CircleCheck}
          title="Nothing to change"
          text={
            summary.statements
              ? 'Every item already held these values when this plan was made.'
              : 'Nothing had drifted under its rules when this plan was made.'
          }
        />
      ) : (
        <Changes key={summary.created} plan={plan} summary={summary} onReject={run.running ? undefined : reject} />
      )}
      <div className="status-bar plan-foot">
        <Cost summary={summary} />
        <Spacer />
        {session.read_only && <span>{session.read_only}</span>}
        <span className="row">
          {(hasAny(states, ['skipped', 'unknown']) || !!run.data?.straggler_count) && (
            <Button
              icon={RotateCw}
              title="Stage again what was certainly not written, against today's values"
              disabled={busy}
              onClick={() => onStage({ retry: plan })}
            >
              Retry as a new plan
            </Button>
          )}
          {toUndo && (
            <Button
              icon={Undo2}
              disabled={busy || !!session.read_only}
              onClick={() => setAsked({ direction: 'undo', hash })}
            >
              Undo…
            </Button>
          )}
          <Button
            look="primary"
            icon={Play}
            disabled={busy || !toWrite || !!session.read_only}
            onClick={() => setAsked({ direction: 'apply', hash })}
          >
            Apply…
          </Button>
        </span>
      </div>
      {asked && (
        <RunDialog
          plan={plan}
          {...asked}
          onClose={() => setAsked(undefined)}
          onConfirm={(atomic) => {
            setAsked(undefined);
            rejection.reset();
            void run.run({ plan, ...asked, atomic }).then(finished);
          }}
        />
      )}
    </>
  );
}
