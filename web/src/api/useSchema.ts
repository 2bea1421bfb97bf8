import { useQueries } from '@tanstack/react-query';
import { useMemo } from 'react';
import { call } from './client';
import { useCall, useSettled } from './hooks';

/** Names for completion. Attributes take a small read, so they are fetched only for the tables that the text names. */
export function useSchema(text: string) {
  const sources = useCall('sources', {}).data;
  const words = new Set(useSettled(text).split(/[^\w-]+/));
  const named = (sources ?? []).filter((source) => source.kind !== 'index' && words.has(source.name));
  const attributes = useQueries({
    queries: named.map((source) => ({ queryKey: ['attributes', source], queryFn: () => call('attributes', source) })),
    combine: (results) => results.map((result, index) => [named[index]?.name ?? '', result.data ?? []] as const),
  });
  return useMemo(() => {
    const bare = (sources ?? []).filter(({ kind }) => kind !== 'index').map(({ name }) => [name, []] as const);
    return Object.fromEntries<readonly string[]>([...bare, ...attributes]) as Record<string, string[]>;
  }, [sources, attributes]);
}
