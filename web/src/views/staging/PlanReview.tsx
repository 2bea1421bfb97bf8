import { CircleCheck, Play, Undo2 } from 'lucide-react';
import { useEffect, useEffectEvent, useState } from 'react';
import { useCall, useTask } from '../../api/hooks';
import type { ChangeSelection, Direction, PlanSummary, RunResult } from '../../api/plans';
import { useSession, writeCount } from '../../shell/session';
import { Button } from '../../ui/controls';
import { amount, countOf, moment } from '../../ui/format';
import { Spacer } from '../../ui/layout';
import { Empty, Notice, Pending, Problem, TaskStatus } from '../../ui/states';
import { Text } from '../../ui/ValueView';
import { Changes } from './Changes';
import { RunDialog } from './RunDialog';
import { refreshPlans } from './stage';
import { hasAny, total } from './states';

function Outcome({ result }: { result: RunResult }) {
  const undo = result.direction === 'undo';
  const verb = undo ? 'Undone' : 'Applied';
  return (
    <Notice tone={result.complete ? 'good' : 'warn'}>
      <strong>
        {result.stopped ? 'Stopped' : result.complete ? verb : `${verb} in part`}: {countOf(result.writes, 'write')}.
      </strong>
      {result.stopped && ' Run it again to go on from here.'}
      {!result.stopped &&
        result.left > 0 &&
        ` ${countOf(result.left, 'change')} left alone, each with its reason below.`}
      {result.followed > 0 && ` ${countOf(result.followed, 'copy', 'copies')} followed a source that moved meanwhile.`}
      {result.straggler_count > 0 &&
        ` ${countOf(result.straggler_count, 'stale copy', 'stale copies')} appeared after the plan was made: stage a repair.`}
    </Notice>
  );
}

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

export function PlanReview({ plan }: { plan: string }) {
  const session = useSession();
  const query = useCall('plan', { plan });
  const rejection = useTask('reject');
  const run = useTask('run');
  // The hash is fixed when the dialog opens: a plan that changes behind it is refused.
  const [asked, setAsked] = useState<{ direction: Direction; hash: string }>();
  const summary = query.data;

  const finished = () => {
    writeCount.set(writeCount.get() + 1);
    refreshPlans();
  };
  const rejoin = useEffectEvent((task: number) => {
    if (!run.running && !run.data && !run.error) void run.join(task).then(finished);
  });
  const runningTask = summary?.running;
  useEffect(() => {
    if (runningTask) rejoin(runningTask);
  }, [runningTask]);

  if (!summary) return <Pending query={query} />;
  const { states, hash } = summary;
  const reject = (selection: ChangeSelection) => void rejection.run({ plan, hash, ...selection }).then(refreshPlans);
  const busy = run.running || query.isFetching || rejection.running;
  const toWrite = hasAny(states, ['pending', 'sending', 'skipped', 'undoing', 'undone']);
  const toUndo = hasAny(states, ['sending', 'applied', 'undoing']);

  return (
    <>
      <div className="bar plan-heading">
        <code className="clipped" title={summary.statements}>
          {summary.statements ? <Text text={summary.statements} /> : 'Repair of drift'}
        </code>
        <Spacer />
        <span className="muted" title={`Made for ${summary.place}`}>
          {moment(summary.created)}
        </span>
        <code className="muted" title={`Plan hash ${hash}`}>
          {hash.slice(0, 12)}
        </code>
      </div>
      <Problem error={query.error ?? rejection.error} />
      {!!rejection.data?.dependents && (
        <Notice tone="plain">Also rejected {countOf(rejection.data.dependents, 'change')} that depended on it.</Notice>
      )}
      <TaskStatus task={run} doing="Writing" />
      {!run.running && run.data && <Outcome result={run.data} />}
      {total(states) === 0 ? (
        <Empty
          icon={CircleCheck}
          title="Nothing to change"
          text="Every value was already right when this plan was made."
        />
      ) : (
        <Changes key={summary.created} plan={plan} summary={summary} onReject={run.running ? undefined : reject} />
      )}
      <div className="status-bar plan-foot">
        <Cost summary={summary} />
        <Spacer />
        {session.read_only && <span>{session.read_only}</span>}
        <span className="row">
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
