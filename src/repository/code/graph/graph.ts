import { posix } from "node:path";
import { folderOf } from "../../../common/folders.ts";
import { groupBy } from "../../../common/grouping.ts";
import { memo } from "../../../common/memo.ts";
import type { CodeFile } from "../index/code-file.ts";
import type { Language } from "../languages/language.ts";
import { ANY_NEW, type Chain, FILE, lastStep } from "../outline/outline.ts";
import { Codebase } from "./codebase.ts";
import { Element, elementsOf } from "./element.ts";
import type { Hierarchy } from "./hierarchy.ts";
import { Resolver } from "./resolver.ts";
import type { Value } from "./value.ts";

/** The ends of some edges. A `sure` one follows from the language's rules. A `doubtful` one only cannot be ruled out. */
export interface Ends<End = Element> {
  sure: End[];
  doubtful: End[];
}

/** A call of a class goes to the class and to its constructor. */
export interface CallEdge extends Ends {
  file: CodeFile;
  line: number;
  /** Undefined at the top of a file. */
  from: Element | undefined;
  /** As it is written. */
  name: string;
}

const INVOKERS = ["__call__", "__invoke", "operator()"];
const NO_ENDS: Ends = { sure: [], doubtful: [] };

/** The calls, imports and inheritance of a commit, across its files. Each part is resolved when it is first asked for. */
export class Graph {
  private readonly resolvers = new Map<Language, Resolver>();
  private readonly calls = new Map<CodeFile, CallEdge[]>();
  private readonly units = new Map<CodeFile, Map<Element | undefined, CallEdge[]>>();
  private readonly imports = new Map<CodeFile, Ends<CodeFile>>();
  private readonly sameNamed = new Map<string, Element[]>();
  private readonly overrides = new Map<Element, Map<string, Element[]>>();
  private readonly incoming = new Map<Language, Map<Element | Element[], CallEdge[]>>();

  constructor(private readonly files: Map<string, CodeFile>) {}

  hierarchyOf({ file }: Element): Hierarchy {
    return this.resolverOf(file).hierarchy;
  }

  /** All definitions of that name in the language of the file `like`. */
  named(name: string, like: CodeFile): Element[] {
    return this.resolverOf(like).code.named(name);
  }

  /** The blocks that implement an interface for a type that is not known to be the repository's. */
  extensionsOfOthers(contract: Element): Element[] {
    const { code, hierarchy } = this.resolverOf(contract.file);
    const isFor = ({ definition }: Element) => definition.bases?.some((base) => lastStep(base) === contract.name);
    return code.files
      .flatMap(elementsOf)
      .filter((candidate) => candidate.kind === "extension" && isFor(candidate) && !hierarchy.holderOf(candidate));
  }

  callsIn(file: CodeFile): CallEdge[] {
    return memo(this.calls, file, () => {
      const ends = new Map<number, Ends>();
      return sitesOf(file).map(({ scope, callee, chain, line }) => {
        const { sure, doubtful } = memo(ends, scope * file.outline.callees.length + callee, () =>
          this.endsOf(chain, file, scope),
        );
        return { file, line, from: elementsOf(file)[scope], name: lastStep(chain), sure, doubtful };
      });
    });
  }

  /** The files of what some lines surely call. It is quicker than their calls, since it looks for no doubtful end. */
  calledFrom(file: CodeFile, startLine: number, endLine: number): CodeFile[] {
    const resolver = this.resolverOf(file);
    return sitesOf(file, startLine, endLine).flatMap(({ chain, scope }) => {
      const callee = resolver.evaluate(chain, file, scope);
      return callee.is === "module" || (callee.is === "function" && !callee.isSure) ? [] : filesOf(resolver, callee);
    });
  }

  /** The calls that a function makes, those of the functions inside it included. */
  callsFrom(unit: Element): CallEdge[] {
    const byUnit = memo(this.units, unit.file, () => groupBy(this.callsIn(unit.file), ({ from }) => from?.unit));
    return byUnit.get(unit) ?? [];
  }

  callsTo(element: Element): Ends<CallEdge> {
    const { code } = this.resolverOf(element.file);
    const incoming = memo(this.incoming, code.language, () => {
      const table = new Map<Element | Element[], CallEdge[]>();
      for (const call of code.files.flatMap((file) => this.callsIn(file)))
        for (const end of [...call.sure, call.doubtful]) memo(table, end, () => []).push(call);
      return table;
    });
    const doubts = memo(doubtsOf, incoming, () => {
      const lists = [...incoming.keys()].filter((key) => Array.isArray(key));
      return groupBy(
        lists.flatMap((list) => list.map((end) => ({ end, list }))),
        ({ end }) => end,
      );
    });
    const doubtful = (doubts.get(element) ?? []).flatMap(({ list }) => incoming.get(list) ?? []);
    return { sure: incoming.get(element) ?? [], doubtful };
  }

  /** What a call of the chain would reach, if it stood in that scope. */
  endsOf(chain: Chain, file: CodeFile, scope: number): Ends {
    const resolver = this.resolverOf(file);
    if (chain === ANY_NEW) {
      const all = () =>
        resolver.code.files.flatMap(elementsOf).filter(({ definition }) => definition.role === "constructor");
      return { sure: [], doubtful: memo(this.sameNamed, `${resolver.code.language.name} ${ANY_NEW}`, all) };
    }
    const callee = resolver.evaluate(chain, file, scope);
    if (callee.is === "function") {
      if (!callee.isSure) return { sure: [], doubtful: [...callee.among, ...this.overriding(callee)] };
      return { sure: callee.among, doubtful: this.overriding(callee) };
    }
    if (callee.is === "type") return callee.as === "instance" ? this.invocation(callee.of) : this.construction(callee);
    if (callee.is === "outside" && callee.mayBeOurs && chain.includes("."))
      return { sure: [], doubtful: this.overridingOutside(lastStep(chain), file) };
    if (callee.is !== "unknown") return NO_ENDS;
    const isMemberCall = chain.includes(".");
    if (!isMemberCall && !callee.lost) return NO_ENDS;
    const { language } = resolver.code;
    const name = callee.lost || lastStep(chain);
    const mayBeFree = callee.lost !== undefined;
    const mayBeMember = isMemberCall || language.hasImplicitThis === true;
    const folder = language.hidesLowerCase && /^[a-z_]/.test(name) ? folderOf(file.path) : undefined;
    const doubtful = memo(this.sameNamed, [language.name, mayBeFree, mayBeMember, name, folder].join(" "), () =>
      this.named(name, file).filter(
        (candidate) =>
          (candidate.kind === "function" || candidate.kind === "class") &&
          (candidate.isMember ? mayBeMember : mayBeFree && candidate.parent?.unit === undefined) &&
          (folder === undefined || folderOf(candidate.file.path) === folder),
      ),
    );
    return { sure: [], doubtful };
  }

  importsOf(file: CodeFile): Ends<CodeFile> {
    return memo(this.imports, file, () => {
      if (!file.language) return { sure: [], doubtful: [] };
      const resolver = this.resolverOf(file);
      const sure = new Set<CodeFile>();
      const doubtful = new Set<CodeFile>();
      for (const binding of file.outline.bindings) {
        if (binding.module === undefined && !(file.language.hasBareModules && binding.scope === FILE)) continue;
        const found =
          binding.name === "#include"
            ? this.included(binding.module ?? "", file)
            : filesOf(resolver, resolver.bound({ ...binding, file }));
        const targets = found.length === 1 ? sure : doubtful;
        for (const target of found) targets.add(target);
      }
      sure.delete(file);
      return { sure: [...sure], doubtful: [...doubtful].filter((other) => other !== file && !sure.has(other)) };
    });
  }

  private included(path: string, from: CodeFile): CodeFile[] {
    const beside = this.files.get(posix.join(folderOf(from.path), path));
    return beside ? [beside] : this.resolverOf(from).code.files.filter((file) => `/${file.path}`.endsWith(`/${path}`));
  }

  /** An object may be called, through a method that the call does not name. */
  private invocation(type: Element): Ends {
    const hierarchy = this.hierarchyOf(type);
    const own = hierarchy
      .lineage(type)
      .flatMap((candidate) =>
        candidate instanceof Element ? INVOKERS.flatMap((name) => hierarchy.ownMembers(candidate, name)) : [],
      );
    return own.length === 0 ? NO_ENDS : { sure: [], doubtful: own.filter((candidate) => candidate instanceof Element) };
  }

  private construction({ of: type, as }: Value & { is: "type" }): Ends {
    const hierarchy = this.hierarchyOf(type);
    const lineage = hierarchy.lineage(type).slice(as === "super" ? 1 : 0);
    const made = lineage.slice(0, 1).filter((candidate) => candidate instanceof Element);
    for (const candidate of lineage) {
      if (!(candidate instanceof Element)) break;
      const own = memo(constructors, candidate, () =>
        hierarchy.ownFunctions(candidate).filter(({ definition }) => definition.role === "constructor"),
      );
      if (own.length > 0)
        return own.length === 1 ? { sure: [...made, ...own], doubtful: [] } : { sure: made, doubtful: own };
    }
    return { sure: made, doubtful: [] };
  }

  /** The methods that may run in place of the one that a call names. */
  private overriding({ among: [method], on }: Value & { is: "function" }): Element[] {
    if (!method || !on) return NO_ENDS.doubtful;
    const byName = memo(this.overrides, on, () => new Map<string, Element[]>());
    return memo(byName, method.name, () => {
      const hierarchy = this.hierarchyOf(on);
      const others = this.named(method.name, on.file).filter(
        (candidate) => candidate !== method && candidate.isMember && candidate.kind === "function",
      );
      if (on.kind === "interface" || others.length === 0) return others;
      const { sure, doubtful } = hierarchy.descendantsOf(on);
      const lineages = new Set([...sure, ...doubtful].flatMap((type) => hierarchy.lineage(type)));
      for (const base of hierarchy.lineage(on)) lineages.delete(base);
      return others.filter((candidate) => lineages.has(hierarchy.holderOf(candidate) ?? "outside"));
    });
  }

  /** The methods of that name that may stand in for one of a type that is not the repository's. */
  private overridingOutside(name: string, file: CodeFile): Element[] {
    const { code, hierarchy } = this.resolverOf(file);
    return memo(this.sameNamed, `${code.language.name} outside ${name}`, () =>
      code.named(name).filter((candidate) => {
        const holder = candidate.kind === "function" && hierarchy.holderOf(candidate);
        return (
          holder && (code.language.isStructural || hierarchy.lineage(holder).some((base) => !(base instanceof Element)))
        );
      }),
    );
  }

  private resolverOf({ language }: CodeFile): Resolver {
    const known = language as Language;
    return memo(this.resolvers, known, () => new Resolver(new Codebase(known, this.files)));
  }
}

const constructors = new WeakMap<Element, Element[]>();
const doubtsOf = new WeakMap<object, Map<Element, { list: Element[] }[]>>();

function sitesOf({ outline: { calls, callees } }: CodeFile, startLine = 1, endLine = Number.POSITIVE_INFINITY) {
  const sites = [];
  for (let at = 0; at < calls.length; at += 3) {
    const scope = calls[at] as number;
    const callee = calls[at + 1] as number;
    const line = calls[at + 2] as number;
    if (startLine <= line && line <= endLine) sites.push({ scope, callee, chain: callees[callee] as Chain, line });
  }
  return sites;
}

function filesOf({ code }: Resolver, value: Value): CodeFile[] {
  if (value.is === "module")
    return value.module === "" && code.language.shows !== "own" ? [] : code.filesOf(value.module);
  if (value.is === "type") return [value.of.file];
  return value.is === "function" ? value.among.map(({ file }) => file) : [];
}
