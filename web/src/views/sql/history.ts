import { createStore } from '../../ui/store';

const storageKey = 'sql-history-1';
const kept = 100;

// Queries may quote production data, and another program may serve this port later: they end with the tab.
export const history = createStore(JSON.parse(sessionStorage.getItem(storageKey) ?? '[]') as string[]);

export function remember(text: string) {
  history.set([text, ...history.get().filter((earlier) => earlier !== text)].slice(0, kept));
  try {
    sessionStorage.setItem(storageKey, JSON.stringify(history.get()));
  } catch {
    // Storage is full; the list still stands until the page is loaded again.
  }
}
