/** Budget that is reserved for one model call. */
export interface BudgetReservation {
  settle(cost: number): void;
}

/** The money of one command. A job reserves some of it before every model call. */
export interface Budget {
  readonly isLimited: boolean;
  /** Reserves budget for a job that has no call in flight. Returns undefined once the money is spent. */
  admit(): Promise<BudgetReservation | undefined>;
  /** Reserves `ceiling` dollars for a concurrent call. Returns undefined if that could exceed the budget. */
  reserve(ceiling: number): Promise<BudgetReservation | undefined>;
  /** Records a cost that is known only afterwards. */
  charge(cost: number): void;
}
