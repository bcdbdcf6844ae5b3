import { readFile } from "node:fs/promises";
import type { Node } from "web-tree-sitter";
import { inFolder } from "../../../common/folders.ts";
import type { Invocation } from "../../../execution/runners/runner.ts";
import type { Box } from "../../../execution/sandboxes/sandbox.ts";
import { assetPath, provideAssets } from "../../../execution/workspace/assets.ts";
import { dialectOf } from "../../../repository/code/languages/languages.ts";
import { withGrammar } from "../../../repository/code/parse.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import * as go from "./go-probes.ts";
import * as node from "./node-probes.ts";
import { type Probe, withProbes } from "./probes.ts";

export interface TracedFiles {
  tree: Tree;
  /** The project's folder. */
  root: string;
  sources: string[];
  tests: string[];
}

/** How the tests of one ecosystem are made to write traces. */
export interface Tracer {
  sources: RegExp;
  /** The files that the throwaway checkout gets, by path. */
  rewrite(files: TracedFiles): Promise<Map<string, string>>;
  /** The same command, with the tracer loaded. */
  load(box: Box, invocation: Invocation): Promise<Invocation>;
}

const python: Tracer = {
  sources: /\.py$/,
  rewrite: async () => new Map(),
  async load(box, invocation) {
    await provideAssets(box, "python/repotrial_trace.py");
    return { ...invocation, args: [...invocation.args, "-p", "repotrial_trace"] };
  },
};

/** What must stay first in a file: its interpreter, and the comment that configures its runner. */
const FILE_HEADER = /^(#!.*\n)?(\s*\/\*[\s\S]*?\*\/)?/;

const javascript: Tracer = {
  sources: /(?<!\.d)\.([cm]?[jt]s|[jt]sx)$/,
  async rewrite({ tree, sources, tests }) {
    const files = [
      ...(await probed(tree, sources, node.sourceProbes)),
      ...(await probed(tree, tests, node.testProbes)),
    ];
    // The probes have no types, and some runners check types.
    return new Map(files.map(([path, text]) => [path, text.replace(FILE_HEADER, "$&// @ts-nocheck\n")]));
  },
  async load(box, invocation) {
    const tracer = await provideAssets(box, "node/trace.cjs");
    const options = `${invocation.variables.NODE_OPTIONS ?? ""} --require ${JSON.stringify(tracer)}`;
    return { ...invocation, variables: { ...invocation.variables, NODE_OPTIONS: options.trim() } };
  },
};

const golang: Tracer = {
  sources: /\.go$/,
  async rewrite({ tree, root, sources, tests }) {
    const module = /^module\s+"?([^\s"]+)/m.exec(await tree.text(inFolder(root, "go.mod")))?.[1];
    if (!module) return new Map();
    const importing = (probesOf: ProbesOf) => (syntax: Node, path: string) => {
      const probes = probesOf(syntax, path);
      return [...go.importProbes(syntax, module, probes), ...probes];
    };
    return new Map([
      ...(await probed(tree, sources, importing(go.sourceProbes))),
      ...(await probed(tree, tests, importing(go.testProbes))),
      [inFolder(root, `${go.TRACER}/trace.go`), await readFile(assetPath("go/trace.go"), "utf8")],
    ]);
  },
  load: async (_box, invocation) => invocation,
};

/** By the name of the ecosystem. */
export const TRACERS: Record<string, Tracer> = { python, node: javascript, go: golang };

type ProbesOf = (root: Node, path: string) => Probe[];

async function probed(tree: Tree, paths: string[], probesOf: ProbesOf): Promise<[string, string][]> {
  const files: [string, string][] = [];
  for (const [position, text] of (await tree.texts(paths)).entries()) {
    const path = paths[position] as string;
    const grammar = dialectOf(path)?.grammar;
    const probes = grammar && (await withGrammar(grammar, text, (root) => probesOf(root, path)));
    if (probes) files.push([path, withProbes(text, probes)]);
  }
  return files;
}
