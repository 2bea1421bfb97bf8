/** The boxes that have been filled in. The server has a default for each of the rest. */
export const given = (boxes: Record<string, string>) =>
  Object.fromEntries(Object.entries(boxes).filter(([, text]) => text.trim()));
