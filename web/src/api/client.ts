import type { Calls } from './calls';

export interface Progress {
  phase: string;
  done: number;
  /** 0 when unknown. */
  total: number;
  note: string;
}

interface Failure {
  code: string;
  cause: string;
  next_step: string;
}

type Reply<Result> = { result: Result } | { error: Failure } | { task: number; progress: Progress };

export class ApiError extends Error {
  readonly code: string;
  readonly nextStep: string;

  constructor(failure: Failure) {
    super(failure.cause);
    this.code = failure.code;
    this.nextStep = failure.next_step;
  }
}

export interface CallOptions {
  /** Asks the server to stop. The call still ends with the server's answer, which says how far it came. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export type CallName = keyof Calls;
export type Args<Name extends CallName> = Calls[Name][0];
export type Result<Name extends CallName> = Calls[Name][1];

const token = new URLSearchParams(location.search).get('token') ?? '';

async function post<T>(name: string, args: object): Promise<Reply<T>> {
  try {
    const response = await fetch(`/api/${name}`, {
      method: 'POST',
      headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' },
      body: JSON.stringify(args),
    });
    if (response.status === 413) {
      return { error: { code: 'bad_input', cause: 'That is too large to send.', next_step: 'Split it up.' } };
    }
    return (await response.json()) as Reply<T>;
  } catch {
    const next_step = 'Start prejoin ui again, and open the new address that it prints.';
    return { error: { code: 'unavailable', cause: 'prejoin is not answering.', next_step } };
  }
}

// The server holds each poll until the work ends or a moment has passed, so this loop does not spin.
async function settle<T>(first: Promise<Reply<T>>, { signal, onProgress }: CallOptions): Promise<T> {
  let reply = await first;
  while ('task' in reply) {
    onProgress?.(reply.progress);
    reply = await post<T>('task', { task: reply.task, stop: signal?.aborted === true });
  }
  if ('error' in reply) throw new ApiError(reply.error);
  return reply.result;
}

export function call<Name extends CallName>(name: Name, args: Args<Name>, options: CallOptions = {}) {
  return settle(post<Result<Name>>(name, args), options);
}

/** Joins a call that an earlier page started. */
export function follow<T>(task: number, options: CallOptions) {
  return settle(post<T>('task', { task }), options);
}

export function download(path: string) {
  const link = document.createElement('a');
  link.href = `${path}?token=${encodeURIComponent(token)}`;
  link.download = '';
  link.click();
}
