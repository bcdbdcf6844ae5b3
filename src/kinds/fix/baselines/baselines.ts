import { z } from "zod";
import type { AgentResult, ReplyContext, Scaffold } from "../../../agents/agent.ts";
import { askOnce, likelyCalls } from "../../../agents/ask-once.ts";
import { denseOf, retrievalOf, specifyRetrieval } from "../../../agents/searching.ts";
import { withinLimits } from "../../../agents/within-limits.ts";
import type { ModelSpec } from "../../../domain/model.ts";
import type { AgentSpec } from "../../../domain/run.ts";
import type { Brief } from "../../../domain/task.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { FUNCTIONS } from "../../../repository/code/search/chunks.ts";
import { type Query, search } from "../../../repository/code/search/search.ts";
import { parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { looksLikePatch, repairPatch } from "../../../repository/patches/repair-patch.ts";
import { fill, promptOf, quoted } from "../../../settings/prompts.ts";
import { withPaperTuning } from "../../../settings/protocol.ts";
import { FixKey } from "../key.ts";
import { extractPatch } from "../patches/extract-patch.ts";
import { rankByBm25 } from "./bm25.ts";
import { filesWithinBudget, showFile } from "./sources.ts";

/** Raised when retrieval or a baseline's use of it changes. */
const VERSION = "2";
const DEFAULT_TOKENS = [27_000];
const PAPER_TOKENS = [13_000, 27_000, 50_000];
const MAX_RETRIEVED = 20;
/** More hits are fetched than kept, since test files among them are left out. */
const SEARCH_DEPTH = 200;

const Options = z.object({ prompt: z.string(), paper: z.boolean(), tokens: z.number().optional() });

type PromptFile = { path: string; text: string };
type ChooseFiles = (spec: AgentSpec, brief: Brief, context: ReplyContext) => Promise<PromptFile[]>;

/** A baseline makes one model call with some of the repository's files, and submits the reply's patch after repairs. */
function baseline(
  name: string,
  choose: ChooseFiles,
  traits: Partial<Pick<Scaffold, "reveals" | "variants" | "chunking">>,
): Scaffold {
  async function solve(spec: AgentSpec, brief: Brief, context: ReplyContext): Promise<AgentResult> {
    const { prompt, paper, tokens = Number.POSITIVE_INFINITY } = Options.parse(spec.options);
    const tree = await context.files();
    const readmes = tree.paths.filter((path) => paper && /^readme[^/]*$/i.test(path));
    const intro = await Promise.all(readmes.map(async (path) => showFile(path, await tree.text(path))));
    const promptWith = (files: string[]) =>
      fill(prompt, { brief: quoted("problem", brief.prompt), sources: [...intro, ...files].join("\n\n") });
    const shown = filesWithinBudget(await choose(spec, brief, context), tokens, promptWith([]));
    const inOrder = shown.toSorted((a, b) => (a.path < b.path ? -1 : 1)).map(({ text }) => text);
    const { ending, reply } = await askOnce(spec.model as ModelSpec, promptWith(inOrder), context);
    const patch = extractPatch(reply);
    const repaired = looksLikePatch(patch) ? `${(await repairPatch(Buffer.from(patch), tree)).patch}` : "";
    return { ending, reply: repaired, shown: shown.map(({ path }) => path) };
  }
  return {
    name,
    kind: "fix",
    needs: "files",
    models: { accepts: () => true },
    ...traits,
    typicalTokens: () => likelyCalls(1, 100_000, 1000),
    specify: async ({ method, model }) => ({
      version: VERSION,
      model: withPaperTuning(model as ModelSpec, method, { temperature: 0 }),
      options: {
        prompt: promptOf(method, "fix/patch"),
        paper: method.paper,
        ...(traits.chunking && !method.paper && specifyRetrieval(method)),
      },
    }),
    create: (spec) => ({
      run: (brief, context) => withinLimits(context, (signal) => solve(spec, brief, { ...context, signal })),
    }),
  };
}

/** An oracle is shown the files that the real fix changes, so it does not compare fairly with an agent that must find them. */
function oracle(name: string, isCollapsed: boolean): Scaffold {
  const choose: ChooseFiles = async (_spec, _brief, { files, revealed }) => {
    const tree = await files();
    const changed = parseDiff(revealed).filter(({ oldPath, hunks }) => tree.has(oldPath) && hunks.length > 0);
    return Promise.all(
      changed.map(async ({ oldPath: path, hunks }) => ({
        path,
        text: showFile(path, await tree.text(path), isCollapsed ? hunks : undefined),
      })),
    );
  };
  return baseline(name, choose, { reveals: (key) => FixKey.parse(key).patch });
}

/** The source files that our search finds for a brief, best first. */
export async function rankBySearch(index: CodeIndex, text: string, dense?: Query["dense"]): Promise<string[]> {
  const hits = await search(index, { text, limit: SEARCH_DEPTH, perFile: 1, dense });
  return hits.flatMap(({ path }) => (index.files.get(path)?.role === "source" ? path : []));
}

const fileRag = baseline(
  "file-rag",
  async (spec, { prompt }, { files, code, embedder }) => {
    const tree = await files();
    const ranked = Options.parse(spec.options).paper
      ? await rankByBm25(tree, prompt)
      : await rankBySearch(await code(), prompt, await denseOf(retrievalOf(spec), embedder));
    const paths = ranked.slice(0, MAX_RETRIEVED);
    return (await tree.texts(paths)).map((text, position) => ({
      path: paths[position] as string,
      text: showFile(paths[position] as string, text),
    }));
  },
  {
    chunking: () => FUNCTIONS,
    variants({ settings, paper }) {
      const defaults = paper ? PAPER_TOKENS : DEFAULT_TOKENS;
      const budgets = settings.fix.contextTokens.length > 0 ? settings.fix.contextTokens : defaults;
      return budgets.map((tokens) => ({
        label: budgets === DEFAULT_TOKENS ? "" : `${tokens / 1000}k`,
        options: { tokens },
      }));
    },
  },
);

export const baselines = [oracle("oracle", false), oracle("oracle-collapsed", true), fileRag];
