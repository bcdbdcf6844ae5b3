import type { Node } from "web-tree-sitter";
import { groupBy } from "../../../common/grouping.ts";
import { memo } from "../../../common/memo.ts";
import type { CodeFile } from "../index/code-file.ts";
import type { CodeIndex } from "../index/code-index.ts";
import { dialectOf } from "../languages/languages.ts";
import { FILE, OPAQUE } from "../outline/outline.ts";
import { withGrammar } from "../parse.ts";
import { termsOf } from "../search/terms.ts";
import { type Element, elementAt, elementsOf, isOwn } from "./element.ts";

const NAME_TYPES = [
  "identifier",
  "property_identifier",
  "private_property_identifier",
  "field_identifier",
  "name",
  "shorthand_property_identifier",
  "shorthand_property_identifier_pattern",
  "simple_symbol",
];

interface Mention {
  line: number;
  /** What leads up to it, such as `self.app.`, with its last mark made a dot. */
  lead: string;
  /** Arguments follow it. */
  looksCalled: boolean;
}

export interface Uses {
  /** The functions with a call of it. */
  calling: Element[];
  /** Those that a change to it would also reach: they name it without a call, or override it, or it overrides them. */
  related: Element[];
}

/** Tells who calls a function, but only where nothing else in the project's own code could. */
export class Callers {
  private readonly known = new Map<Element, Promise<Uses | undefined>>();
  private readonly mentions = new Map<CodeFile, Promise<Map<string, Mention[]>>>();

  constructor(private readonly index: CodeIndex) {}

  /**
   * Returns undefined if a doubtful call may reach the target, if it is called outside of any function, or if the text has what looks
   * like a call of it and the graph does not.
   */
  of(target: Element): Promise<Uses | undefined> {
    return memo(this.known, target, async () => {
      const { role } = target.definition;
      // These run without being named.
      if ((role && role !== "private") || /^(__\w+__|default|init|main|[^\p{L}_$#].*|operator\W.*)$/u.test(target.name))
        return undefined;
      const { sure, doubtful } = this.index.graph.callsTo(target);
      if (doubtful.some(isOwn)) return undefined;
      const units = sure.filter(isOwn).map(({ from }) => from?.unit);
      if (units.includes(undefined)) return undefined;
      const related = this.relatives(target);
      // Its overrides would get the parameter too, and so their callers would have to change.
      const others = related.flatMap((candidate) => this.index.graph.callsTo(candidate).sure).filter(isOwn);
      if (others.some(({ from }) => !units.includes(from?.unit) && !related.includes(from?.unit as Element)))
        return undefined;
      related.push(
        ...sure.flatMap((call) => (call.file.role === "source" && !isOwn(call) ? (call.from?.unit ?? []) : [])),
      );
      for (const file of this.filesMentioning(target.name, target.file)) {
        for (const { line, looksCalled } of await this.unexplainedMentions(file, target)) {
          if (looksCalled && elementAt(file, line)?.role !== "test") return undefined;
          const unit = elementAt(file, line)?.unit;
          if (unit) related.push(unit);
        }
      }
      return { calling: [...new Set(units as Element[])].filter((unit) => unit !== target), related };
    });
  }

  private relatives(method: Element): Element[] {
    const hierarchy = this.index.graph.hierarchyOf(method);
    const holder = hierarchy.holderOf(method);
    const family = holder ? [...hierarchy.lineage(holder), ...hierarchy.descendantsOf(holder).sure] : [];
    return this.index.graph.named(method.name, method.file).filter((candidate) => {
      const other = hierarchy.holderOf(candidate);
      return (
        candidate !== method &&
        holder &&
        other &&
        (family.includes(other) || [holder, other].some(({ kind }) => kind === "interface"))
      );
    });
  }

  /** The source files, in that file's language, that may hold the word. */
  private filesMentioning(word: string, like: CodeFile): CodeFile[] {
    const terms = termsOf(word);
    return [...this.index.files.values()].filter(
      ({ role, language, record }) =>
        role === "source" && language === like.language && terms.every((term) => record.has(term)),
    );
  }

  private async unexplainedMentions(file: CodeFile, target: Element): Promise<Mention[]> {
    const { graph } = this.index;
    const { name } = target;
    const byLine = groupBy((await this.mentionsIn(file)).get(name) ?? [], ({ line }) => line);
    const accounted = [
      ...graph.callsIn(file).filter((call) => call.name === name),
      ...elementsOf(file).flatMap((candidate) => (candidate.name === name ? candidate.definition : [])),
    ];
    return [...byLine].flatMap(([line, mentions]) => {
      if (mentions.length <= accounted.filter((candidate) => candidate.line === line).length) return [];
      if (file.outline.declarations.some(([first, last]) => first <= line && line <= last)) return [];
      const scope = elementAt(file, line)?.scope ?? FILE;
      return mentions.filter(({ lead }) =>
        Object.values(graph.endsOf(lead + name, file, scope)).some((ends) => ends.includes(target)),
      );
    });
  }

  private mentionsIn(file: CodeFile): Promise<Map<string, Mention[]>> {
    return memo(this.mentions, file, async () => {
      const text = (await this.index.lines(file)).join("\n");
      const read = (root: Node) =>
        root.descendantsOfType(NAME_TYPES).map(({ startIndex, endIndex, startPosition }) => ({
          name: text.slice(startIndex, endIndex).replace(/^:/, ""),
          line: startPosition.row + 1,
          looksCalled: /^(\?\.|!|::)?\s*[(<`]/.test(text.slice(endIndex, endIndex + 20)),
          lead: leadOf(text.slice(Math.max(0, startIndex - 80), startIndex)),
        }));
      return groupBy((await withGrammar(dialectOf(file.path)?.grammar ?? "", text, read)) ?? [], ({ name }) => name);
    });
  }
}

function leadOf(before: string): string {
  if (!/((?<!\.\.)\.|->|::)\s*$/.test(before.slice(-40))) return "";
  const chain = /(?<![\w$.)\]>:])(?:[A-Za-z_]\w*\.)+$/.exec(before)?.[0];
  return chain?.replace(/^this\./, "@this.") ?? `${OPAQUE}.`;
}
