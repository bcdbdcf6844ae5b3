import type { Node } from "web-tree-sitter";
import { groupBy } from "../../../common/grouping.ts";
import { seeded } from "../../../common/random.ts";
import { type Element, elementAt, isOwn } from "../../../repository/code/graph/element.ts";
import type { CodeFile } from "../../../repository/code/index/code-file.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { FILE } from "../../../repository/code/outline/outline.ts";
import type { Settings } from "../../../settings/settings.ts";
import { isString, unquoted } from "./declared.ts";
import { type ExactQuestion, NESTED, SCOPE } from "./exact.ts";
import { readSyntax } from "./mentions.ts";
import { filesWith } from "./settings.ts";

interface Route {
  file: CodeFile;
  /** Empty if the definition does not single one out. */
  method: string;
  pattern: string;
  /** As it is written. Undefined for a decorator, whose function is the handler. */
  handler: string | undefined;
  startLine: number;
  endLine: number;
}

const METHOD = /^(get|post|put|patch|delete)$/i;
const REGISTERS = /^(route|path|Handle|HandleFunc|add_url_rule)$/;
const MAY_REGISTER = /\b(get|post|put|patch|delete|route|path|Handle|HandleFunc|add_url_rule)\(/i;
const MAX_CALLEES = 5;

/** Questions on where a route is defined, and on the code that serves it. */
export async function* routes(index: CodeIndex, settings: Settings): AsyncGenerator<ExactQuestion> {
  const all: Route[] = [];
  for (const file of await filesWith(index, MAY_REGISTER, settings))
    all.push(...(await readSyntax(index, file, (root) => routesIn(root, file))));
  const byPattern = groupBy(all, ({ pattern }) => pattern);
  const orderOf = ({ method, pattern }: Route) => seeded([settings.qa.seed, method, pattern])();
  for (const route of all.sort((a, b) => orderOf(a) - orderOf(b))) {
    const { file, method, pattern, startLine, endLine } = route;
    const rivals = byPattern.get(pattern)?.filter((other) => !method || !other.method || other.method === method);
    const handler = handlerOf(index, route);
    if (rivals?.length !== 1 || !handler || !/[a-z]{3}/i.test(pattern)) continue;
    const name = `${method} ${pattern}`.trim();
    const callees = index.graph.callsFrom(handler).flatMap(({ sure }) => sure.filter(isOwn));
    const home = elementAt(file, startLine)?.unit;
    yield {
      type: "route",
      question: `Where is the route \`${name}\` defined, and which function handles its requests? It may be mounted under a prefix. ${SCOPE} ${NESTED}`,
      definition: { file, name, aliases: [], startLine, endLine },
      wanted: [handler],
      given: [],
      isObvious: handler.file === file,
      optional: [...callees.slice(0, MAX_CALLEES), ...(home ? [home] : [])],
      depth: 1,
    };
  }
}

function routesIn(root: Node, file: CodeFile): Route[] {
  return root.descendantsOfType(["call", "call_expression"]).flatMap((call) => {
    const verb = /\w+$/.exec(call.childForFieldName("function")?.text ?? "")?.[0] ?? "";
    if (!METHOD.test(verb) && !REGISTERS.test(verb)) return [];
    const args = call.childForFieldName("arguments")?.namedChildren ?? [];
    const [first, ...rest] = args.filter(({ type }) => type !== "keyword_argument" && type !== "comment");
    if (!first || !isString(first)) return [];
    const [, written, pattern] = /^(?:([A-Z]+) )?(\S*)$/.exec(unquoted(first)) ?? [];
    const isDecorator = call.parent?.type === "decorator";
    if (!pattern?.startsWith("/") && !(verb === "path" && pattern?.endsWith("/"))) return [];
    if (!isDecorator && rest.length === 0) return [];
    // As gorilla/mux goes on: `.Methods("GET")` or `.Methods(http.MethodGet)`.
    const chained = /\.Methods\((?:"|http\.Method)(\w+)"?\)/.exec(statementOf(call).text)?.[1];
    const method = (written ?? chained ?? (METHOD.test(verb) ? verb : "")).toUpperCase();
    const handler = isDecorator ? undefined : rest.at(-1)?.text;
    const startLine = call.startPosition.row + 1;
    return { file, method, pattern: pattern as string, handler, startLine, endLine: call.endPosition.row + 1 };
  });
}

function statementOf(call: Node): Node {
  let outer = call;
  while (outer.parent && /^(call|selector)_expression$/.test(outer.parent.type)) outer = outer.parent;
  return outer;
}

function handlerOf({ graph }: CodeIndex, { file, handler, startLine }: Route): Element | undefined {
  const holder = elementAt(file, startLine);
  if (handler === undefined) return holder?.unit === holder ? holder : undefined;
  if (!/^[\w$.]+$/.test(handler)) return undefined;
  const { sure, doubtful } = graph.endsOf(handler.replace(/^this\./, "@this."), file, holder?.scope ?? FILE);
  const [only] = sure;
  return sure.length === 1 && doubtful.length === 0 && only?.unit === only ? only : undefined;
}
