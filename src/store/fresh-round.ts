import { randomUUID } from "node:crypto";
import { z } from "zod";
import { freshKey } from "./results.ts";
import type { Sql } from "./sql.ts";

/** Names one thing that `--fresh` redoes, such as an attempt. A subject's items replace the old ones together. */
export interface ItemId {
  subject: string;
  item: string;
}

export interface FreshItem extends ItemId {
  /** The names of the outcomes that it needs, such as one for each judge. */
  parts: string[];
  /** The item replaces an old outcome, so nothing of the subject is published until this item is settled. */
  replaces: boolean;
}

/** The jobs of one item. Their results are stored under `freshKey`, and `keys` collects their usual keys. */
export interface FreshScope {
  salt: string;
  keys: Set<string>;
}

/** An outcome that is not final is tried again by the next `--fresh`. */
const FreshOutcome = z.object({ value: z.unknown(), isFinal: z.boolean() });
export type FreshOutcome = z.infer<typeof FreshOutcome>;

const State = z.object({
  outcomes: z.record(z.string(), FreshOutcome),
  keys: z.array(z.string()),
  /** It has outcomes that have not replaced the old ones yet. */
  isHeld: z.boolean(),
  /** A command that asked for it has finished. */
  isDelivered: z.boolean(),
});

export interface ItemState extends z.infer<typeof State>, ItemId {
  round: string;
  salt: string;
  replaces: boolean;
  isSettled: boolean;
}

export interface FreshRequest {
  items: FreshItem[];
  /** Whether an item that an earlier command left can never be finished, as when its task is gone. */
  isGone(id: ItemId): boolean;
  /** Puts an outcome in the old one's place. It is called inside a transaction. */
  publish(id: ItemId, part: string, outcome: FreshOutcome): void;
}

const nameOf = ({ subject, item }: ItemId) => `${subject} ${item}`;
const isSettled = ({ parts }: FreshItem, outcomes: ItemState["outcomes"]) =>
  parts.every((part) => outcomes[part]?.isFinal);

/**
 * One command's part in a round of `--fresh`. The store remembers a round until all its items are settled, so a
 * later command goes on with it and a concurrent one shares it. Until then the old results stay as they are.
 */
export class FreshRound {
  private readonly items: Map<string, FreshItem>;
  private readonly subjects: string[];
  /** The items' states when the command began. */
  private states: Map<string, ItemState>;

  /** Writes nothing before `begin`, so that a plan can be made with it. */
  constructor(
    private readonly sql: Sql,
    private readonly request: FreshRequest,
  ) {
    this.items = new Map(request.items.map((item) => [nameOf(item), item]));
    this.subjects = [...new Set(request.items.map(({ subject }) => subject))];
    this.states = this.plan().states;
  }

  begin(): void {
    this.sql.transaction(() => {
      const { states, round, joined } = this.plan();
      this.states = states;
      for (const other of joined) this.sql.write("UPDATE fresh_items SET round = ? WHERE round = ?", round, other);
      for (const state of this.subjects.flatMap((subject) => statesOf(this.sql, subject))) {
        if (this.request.isGone(state)) discardItem(this.sql, state);
      }
      for (const state of states.values()) this.write(state);
      for (const subject of this.subjects) this.publishHeld(subject, round);
    });
  }

  /** The item's state when the command began. Undefined if the command did not ask for the item. */
  stateOf(id: ItemId): ItemState | undefined {
    return this.states.get(nameOf(id));
  }

  /** How many of the command's items an earlier command has settled. */
  get settledBefore(): number {
    return [...this.states.values()].filter((state) => state.isSettled).length;
  }

  /** Records an outcome, and publishes what no unsettled item holds back. */
  save(id: ItemId, part: string, outcome: FreshOutcome, { keys }: FreshScope): void {
    this.sql.transaction(() => {
      const state = this.current(id);
      const item = this.items.get(nameOf(id));
      // A concurrent command may have finished the round, or already have a final outcome for this item.
      if (!state || !item || (state.outcomes[part]?.isFinal && !outcome.isFinal)) return;
      const wasBlocked = this.isBlocked(state);
      state.outcomes[part] = outcome;
      state.keys = [...new Set([...state.keys, ...keys])];
      state.isSettled = isSettled(item, state.outcomes);
      state.isHeld = true;
      this.write(state);
      if (wasBlocked) this.publishHeld(state.subject, state.round);
      else this.publish(state);
    });
  }

  /** The command's items of a subject, if they cannot be published yet. */
  withheld(subject: string): ItemState[] | undefined {
    const own = statesOf(this.sql, subject).filter((state) => this.stateOf(state)?.salt === state.salt);
    return own.some((state) => state.isHeld || (state.replaces && !state.isSettled)) ? own : undefined;
  }

  /**
   * Ends the command's part. If all its items are settled, the same command starts anew next time.
   * Returns how many items are still open: the command's own, or else those that an earlier command asked for.
   */
  finish(): { own: number; others: number } {
    const open = { own: 0, others: 0 };
    this.sql.transaction(() => {
      const own = [...this.items.values()].flatMap((item) => this.current(item) ?? []);
      open.own = own.filter((state) => !state.isSettled).length;
      if (open.own > 0) return;
      for (const state of own) this.write({ ...state, isDelivered: true });
      for (const round of new Set(own.map((state) => state.round))) {
        const unsettled = this.sql.rows("SELECT 1 FROM fresh_items WHERE round = ? AND is_settled = 0", round);
        if (unsettled.length === 0) this.sql.write("DELETE FROM fresh_items WHERE round = ?", round);
        open.others += unsettled.length;
      }
    });
    return open;
  }

  /** The states that the command starts from, and the unfinished rounds that it goes on with. */
  private plan() {
    const stored = this.subjects.flatMap((subject) => statesOf(this.sql, subject));
    const asked = stored.filter((state) => this.items.has(nameOf(state)));
    const isFinished = asked.every((state) => state.isDelivered);
    const kept = new Map(isFinished ? [] : asked.map((state) => [nameOf(state), state]));
    // A round that has settled nothing has nothing to keep together, and must not hold up a smaller command.
    const advanced = new Set(stored.filter((state) => state.isSettled).map((state) => state.round));
    const joined = new Set([...kept.values()].map((state) => state.round).filter((round) => advanced.has(round)));
    const round = randomUUID();
    const states = new Map<string, ItemState>();
    for (const [name, item] of this.items) {
      const { salt = round, outcomes = {}, keys = [], isHeld = false } = kept.get(name) ?? {};
      states.set(name, {
        subject: item.subject,
        item: item.item,
        round,
        salt,
        replaces: item.replaces,
        isSettled: isSettled(item, outcomes),
        outcomes,
        keys,
        isHeld,
        isDelivered: false,
      });
    }
    return { states, round, joined };
  }

  /** Undefined once the item has left the store, or has been started anew by another command. */
  private current(id: ItemId): ItemState | undefined {
    const query = "SELECT * FROM fresh_items WHERE subject = ? AND item = ? AND salt = ?";
    const row = this.sql.row<Row>(query, id.subject, id.item, this.stateOf(id)?.salt ?? "");
    return row && stateIn(row);
  }

  private isBlocked({ subject, round }: Pick<ItemState, "subject" | "round">): boolean {
    const query = "SELECT 1 FROM fresh_items WHERE round = ? AND is_settled = 0 AND subject = ? AND replaces = 1";
    return this.sql.rows(`${query} LIMIT 1`, round, subject).length > 0;
  }

  private publishHeld(subject: string, round: string): void {
    if (this.isBlocked({ subject, round })) return;
    for (const state of statesOf(this.sql, subject)) if (state.round === round && state.isHeld) this.publish(state);
  }

  private publish(state: ItemState): void {
    // An old result that has no successor must not come back beside the new ones.
    if (state.isSettled) for (const key of state.keys) this.sql.write("DELETE FROM results WHERE key = ?", key);
    publishResults(this.sql, state.salt, state.keys);
    for (const [part, outcome] of Object.entries(state.outcomes)) this.request.publish(state, part, outcome);
    this.write({ ...state, isHeld: false });
  }

  private write(state: ItemState): void {
    const { subject, item, round, salt } = state;
    const flags = [Number(state.replaces), Number(state.isSettled)];
    const value = JSON.stringify(State.parse(state));
    const query = "INSERT OR REPLACE INTO fresh_items VALUES (?, ?, ?, ?, ?, ?, ?)";
    this.sql.write(query, subject, item, round, salt, ...flags, value);
  }
}

/** Makes a round's results the ones that every command finds. */
export function publishResults(sql: Sql, salt: string, keys: Iterable<string>): void {
  const query = "INSERT OR REPLACE INTO results SELECT ?, job, value FROM results WHERE key = ?";
  for (const key of keys) sql.write(query, key, freshKey(key, salt));
}

export function discardItem(sql: Sql, { subject, item }: ItemId): void {
  sql.write("DELETE FROM fresh_items WHERE subject = ? AND item = ?", subject, item);
}

/** A subject's items in all unfinished rounds. */
export function statesOf(sql: Sql, subject: string): ItemState[] {
  return sql.rows<Row>("SELECT * FROM fresh_items WHERE subject = ?", subject).map(stateIn);
}

interface Row extends ItemId {
  round: string;
  salt: string;
  replaces: number;
  is_settled: number;
  value: string;
}

function stateIn({ subject, item, round, salt, replaces, is_settled, value }: Row): ItemState {
  const state = State.parse(JSON.parse(value));
  return { ...state, subject, item, round, salt, replaces: replaces === 1, isSettled: is_settled === 1 };
}
