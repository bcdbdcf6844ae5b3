import { posix } from "node:path";
import { folderOf, foldersAbove } from "../../../common/folders.ts";
import { groupBy } from "../../../common/grouping.ts";
import { memo } from "../../../common/memo.ts";
import type { CodeFile } from "../index/code-file.ts";
import type { Language, ModuleLayout, ResolvedImport } from "../languages/language.ts";
import { type Binding, EXPORTS, FILE, lastStep } from "../outline/outline.ts";
import { asName, termsOf } from "../search/terms.ts";
import { Element, elementsOf } from "./element.ts";

export type CodebaseEntry = Element | (Binding & { file: CodeFile });

interface Table {
  isWhole: boolean;
  found: Map<string | undefined, Element[]>;
}

const FEW_LOOKUPS = 300;

/** The files of one language in a commit, and which names each of their scopes and modules has. Tables are made on first use. */
export class Codebase implements ModuleLayout {
  readonly files: CodeFile[];
  private readonly modules: Map<string, CodeFile[]>;
  private readonly folders: Map<string, string[]>;
  private readonly scopes = new Map<CodeFile, Map<number, Map<string, CodebaseEntry[]>>>();
  private readonly shown = new Map<string, Map<string, CodebaseEntry[]>>();
  private readonly located = new Map<string, ResolvedImport>();
  private readonly texts = new Map<string, Map<string, string>>();
  private readonly names: Table = { isWhole: false, found: new Map() };
  private readonly owned: Table = { isWhole: false, found: new Map() };
  private globals: CodebaseEntry[] | undefined;

  constructor(
    readonly language: Language,
    private readonly all: Map<string, CodeFile>,
  ) {
    this.files = [...all.values()].filter((file) => file.language === language);
    this.modules = groupBy(this.files, (file) => this.moduleOf(file));
    const modules = new Set([...this.modules.keys()].flatMap((module) => [module, ...foldersAbove(module)]));
    this.folders = groupBy(modules, (module) => posix.basename(module));
  }

  moduleOf(file: CodeFile): string {
    return this.language.moduleOf(file.path, () => file.outline.namespace);
  }

  filesOf(module: string): CodeFile[] {
    return this.modules.get(module) ?? [];
  }

  hasFile(path: string): boolean {
    return this.all.has(path);
  }

  hasModule(module: string): boolean {
    return this.modulesNamed(posix.basename(module)).includes(module);
  }

  modulesNamed(name: string): string[] {
    return this.folders.get(name) ?? [];
  }

  manifests(name: string): Map<string, string> {
    return memo(this.texts, name, () => {
      const files = [...this.all.values()].filter(({ path }) => path === name || path.endsWith(`/${name}`));
      return new Map(files.map(({ path, outline }) => [folderOf(path), outline.manifest ?? ""]));
    });
  }

  locate(written: string, { path }: CodeFile): ResolvedImport {
    return memo(this.located, `${path}\0${written}`, () => this.language.locate(written, path, this));
  }

  entries(file: CodeFile, scope: number, name: string): CodebaseEntry[] | undefined {
    return this.tableOf(file).get(scope)?.get(name);
  }

  /** The imports of all names that hold at the top of a file. */
  wildcardImportsOf(file: CodeFile): CodebaseEntry[] {
    this.globals ??= this.language.hasGlobalImports
      ? this.files
          .filter(({ outline }) => outline.bindings.some(({ scope }) => scope === EXPORTS))
          .flatMap((entry) => this.entriesIn(entry, EXPORTS))
      : [];
    const reaches = (star: CodebaseEntry) =>
      foldersAbove(file.path).includes(folderOf(star.file.path).replace(/(^|\/)Properties$/, ""));
    return [...(this.entries(file, FILE, "*") ?? []), ...this.globals.filter(reaches)];
  }

  entriesIn(file: CodeFile, scope: number): CodebaseEntry[] {
    return [...(this.tableOf(file).get(scope)?.values() ?? [])].flat();
  }

  /** What a module has under a name, for other modules and for its own other files. */
  exportedBy(module: string, name: string): CodebaseEntry[] | undefined {
    const { shows, headers } = this.language;
    const table = memo(this.shown, module, () => {
      const entries = this.filesOf(module).flatMap((file) =>
        this.entriesIn(file, shows === "exports" ? EXPORTS : FILE),
      );
      const isShown = (entry: CodebaseEntry) =>
        entry instanceof Element
          ? entry.definition.role !== "private" || headers?.test(entry.file.path)
          : shows !== "own" || entry.module === undefined;
      return groupBy(entries.filter(isShown), (entry) => entry.name);
    });
    return table.get(name);
  }

  named(name: string): Element[] {
    return this.find(this.names, name, termsOf(name).map(asName), (element) => element.name);
  }

  /** What is written outside of a type of that name, and says that it belongs to one. */
  ownedBy(name: string): Element[] {
    return this.language.hasOwners
      ? this.find(this.owned, name, termsOf(name), ({ definition: { owner } }) => owner && lastStep(owner))
      : [];
  }

  /** A few lookups read only the files that have the terms. Many are quicker with a table of all. */
  private find(table: Table, key: string, terms: number[], keyOf: (element: Element) => string | undefined): Element[] {
    if (!table.isWhole && table.found.size >= FEW_LOOKUPS)
      Object.assign(table, { isWhole: true, found: groupBy(this.files.flatMap(elementsOf), keyOf) });
    if (table.isWhole) return table.found.get(key) ?? [];
    return memo(table.found, key, () =>
      this.files
        .filter(({ record }) => terms.every((term) => record.has(term)))
        .flatMap(elementsOf)
        .filter((element) => keyOf(element) === key),
    );
  }

  private tableOf(file: CodeFile): Map<number, Map<string, CodebaseEntry[]>> {
    return memo(this.scopes, file, () => {
      const isKnown = ({ name, definition: { owner, role }, parent }: Element) =>
        name !== "" && !owner && role !== "loose" && !(role === "constructor" && name === parent?.name);
      const entries = [
        ...elementsOf(file).filter(isKnown),
        ...file.outline.bindings.map((entry) => ({ ...entry, file })),
      ];
      const scopes = groupBy(entries, (entry) => (entry instanceof Element ? entry.definition.parent : entry.scope));
      return new Map([...scopes].map(([scope, own]) => [scope, groupBy(own, ({ name }) => name)]));
    });
  }
}
