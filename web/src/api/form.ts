export interface Operand {
  type: string;
  text: string;
}

export interface ItemField {
  name: string;
  value: Operand;
}

export interface Test {
  subject: string;
  test: string;
  not: boolean;
  operands: Operand[];
}

export interface Group {
  join: string;
  not: boolean;
  conditions: (Group | Test)[];
}

export interface Action {
  kind: string;
  path: string;
  value?: Operand;
}

export interface Statement {
  kind: string;
  target: string;
  index: string;
  columns: string[];
  item: ItemField[];
  actions: Action[];
  where: Group;
  order_by: string;
  descending: boolean;
  limit: string;
}

export interface Form {
  statements: Statement[];
}

export interface FormChoices {
  kinds: string[];
  actions: string[];
  types: string[];
  /** -1 operands means one or more. */
  tests: { test: string; operands: number }[];
}

export interface BuiltRequests {
  summary: string;
  operation: string;
  notes: { warning: boolean; text: string }[];
  code: { language: string; title: string; text?: string; error?: string }[];
}
