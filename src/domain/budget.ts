/** Leave to make one call. */
export interface Hold {
  settle(cost: number): void;
}

/** The money of one command. Jobs are handed it, and ask before every call. */
export interface Budget {
  readonly isLimited: boolean;
  /** For a job that has no call in flight. Undefined once the money is spent. */
  admit(): Promise<Hold | undefined>;
  /** For a further call beside one in flight. Undefined unless even `ceiling` dollars would leave the budget whole. */
  reserve(ceiling: number): Promise<Hold | undefined>;
  /** For a cost that is known only afterwards. */
  charge(cost: number): void;
}
