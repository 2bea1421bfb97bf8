import type { Args } from '../../api/client';
import { refresh, useTask } from '../../api/hooks';
import { go } from '../../shell/navigation';

export function refreshPlans() {
  refresh('plans', 'plan', 'change_count', 'changes');
}

export function review(plan: string) {
  refreshPlans();
  go({ view: 'staging', plan });
}

/** Writes a plan and opens it for review. `start` tells whether it got that far. */
export function useStaging() {
  const task = useTask('stage');
  const start = async (args: Args<'stage'>) => {
    const staged = await task.run(args);
    if (staged) review(staged.plan);
    return staged !== undefined;
  };
  return { ...task, start };
}
