import type { Context } from "../context/context.ts";
import { readForge } from "../context/open-forge.ts";
import type { Table } from "../domain/table.ts";
import { readUserRows } from "../formats/user-rows.ts";
import type { Source } from "../kinds/source.ts";
import { expandHome } from "../system/host-paths.ts";
import type { BuildRequest } from "./build-request.ts";
import { defaultSources } from "./choose-sources.ts";
import type { OpenedSource } from "./open-source.ts";
import { readTickets } from "./read-tickets.ts";

/** A search that starts with the latest changes first takes so many of them for each task that is wanted. */
const CHANGES_PER_TASK = 40;
/** Each further search takes so many times as many changes as the one before. */
const GROWTH = 4;

/** Makes the `Source` in which a kind looks for candidates. Each one reaches further back than the one before. */
export class HistorySearch {
  /** The tables that the kind wants kept with the benchmark. */
  readonly tables: Table[] = [];
  private readonly notes = new Set<string>();
  private readonly limit: number;
  /** How many of the latest changes the next source covers. */
  private changeCount: number;

  constructor(
    private readonly context: Context,
    private readonly request: BuildRequest,
    private readonly opened: OpenedSource,
    private readonly work: Source["work"],
  ) {
    const { kind, options } = request;
    // Reading a forge takes longer the further back it goes, whatever the kind.
    const startsWithLatest = kind.scope === "recent" || this.forge !== undefined;
    this.limit = options.limit ?? Number.POSITIVE_INFINITY;
    this.changeCount = startsWithLatest && !options.dryRun ? CHANGES_PER_TASK * this.limit : Number.POSITIVE_INFINITY;
  }

  async nextSource(): Promise<Source> {
    const { context, request, opened } = this;
    const { clones, origin, head, historySource } = opened;
    const { history } = historySource;
    const oldestDate = Date.parse(history.changes.at(-this.changeCount)?.date ?? "");
    const since = Math.max(request.since, oldestDate || request.since);
    this.changeCount *= GROWTH;

    const fromForge = this.forge && (await readForge(context, this.forge, { history, origin, clones, since }));
    const repository = clones.get(origin.id);
    return {
      ...historySource,
      history: fromForge?.history ?? history,
      forge: fromForge?.forge,
      repository,
      head,
      attempts: opened.attempts,
      since,
      limit: this.limit,
      mayWiden: since > request.since,
      sources: this.sourceNames(fromForge?.forge),
      method: request.method,
      model: request.model,
      isDryRun: request.options.dryRun ?? false,
      work: this.work,
      code: () => context.indexes.open(repository.options, head.commit),
      branches: opened.branches,
      tickets: (wanted) => readTickets(context, opened.forge, wanted),
      rows: (file, schema, next) => readUserRows(expandHome(file), schema, next),
      show: (table) => void this.tables.push(table),
      note: (text) => this.noteOnce(text),
    };
  }

  /** The forge to read pull requests from. */
  private get forge(): OpenedSource["forge"] {
    return this.request.kind.scope === "head" ? undefined : this.opened.forge;
  }

  private sourceNames(forge: Source["forge"]): string[] {
    const { kind, model, sources } = this.request;
    const { settings } = this.context;
    const used = sources.length > 0 ? sources : defaultSources(kind, { model, settings, forge, limit: this.limit });
    const names = used.filter(({ isExtra }) => !isExtra).map(({ name }) => name);
    if (names.length > 1)
      this.noteOnce(
        `Tasks come from ${names.join(" and ")}, and each source has its own tag and scores. --source picks one.`,
      );
    return used.map(({ name }) => name);
  }

  private noteOnce(text: string): void {
    if (this.notes.has(text)) return;
    this.notes.add(text);
    this.context.progress({ type: "note", text });
  }
}
