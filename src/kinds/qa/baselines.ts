import { z } from "zod";
import type { AgentRequest, ReplyContext, Scaffold } from "../../agents/agent.ts";
import { askOnce, likelyCalls } from "../../agents/ask-once.ts";
import { denseOf, retrievalOf, specifyRetrieval } from "../../agents/searching.ts";
import { withinLimits } from "../../agents/within-limits.ts";
import { UserError } from "../../domain/errors.ts";
import type { ModelSpec } from "../../domain/model.ts";
import type { AgentSpec } from "../../domain/run.ts";
import type { Brief } from "../../domain/task.ts";
import { type Chunking, FUNCTIONS, WINDOWS } from "../../repository/code/search/chunks.ts";
import { search } from "../../repository/code/search/search.ts";
import { fill, promptOf } from "../../settings/prompts.ts";
import { withPaperTuning } from "../../settings/protocol.ts";
import { itemText } from "./key.ts";
import { characterBudget, dependencies, elementOf, showPassages, textOf } from "./sources.ts";

/** Raised when retrieval or a baseline's use of it changes. */
const VERSION = "1";
const MAX_SOURCE_CHARACTERS = 160_000;

const Options = z.object({
  prompt: z.string().default(""),
  hits: z.number().default(0),
  neighbours: z.number().default(0),
  window: z.object({ lines: z.number(), overlap: z.number() }).optional(),
});
type Options = z.input<typeof Options>;

function chunkingOf(spec: AgentSpec): Chunking {
  const { window } = Options.parse(spec.options);
  return window ? { by: "windows", ...window } : FUNCTIONS;
}

async function retrieve(spec: AgentSpec, { prompt, question = prompt }: Brief, { code, embedder }: ReplyContext) {
  const index = await code();
  const dense = await denseOf(retrievalOf(spec), embedder);
  const limit = Options.parse(spec.options).hits;
  return { index, hits: await search(index, { text: question, limit, chunking: chunkingOf(spec), dense }) };
}

function specify({ method, model }: AgentRequest, prompt: string, options: Options) {
  return {
    version: VERSION,
    model: withPaperTuning(model as ModelSpec, method, { temperature: 0 }),
    options: { prompt: promptOf(method, `qa/${prompt}`), ...options } as AgentSpec["options"],
  };
}

/** One call, with the brief and nothing of the repository. */
const direct: Scaffold = {
  name: "direct",
  kind: "qa",
  needs: "brief",
  models: { accepts: () => true },
  typicalTokens: ({ prompt }) => likelyCalls(1, prompt.length, 800),
  specify: async (request) => specify(request, "direct", {}),
  create: (spec) => ({
    run: ({ prompt: brief }, context) =>
      withinLimits(context, (signal) =>
        askOnce(spec.model as ModelSpec, fill(Options.parse(spec.options).prompt, { brief }), { ...context, signal }),
      ),
  }),
};

/** One call, with what a search for the question finds. */
function rag(name: string, defaults: Options, paper: Options): Scaffold {
  return {
    name,
    kind: "qa",
    needs: "files",
    models: { accepts: () => true },
    typicalTokens: () => likelyCalls(1, 30_000, 800),
    chunking: chunkingOf,
    specify: async (request) =>
      specify(request, "rag", { ...defaults, ...(request.method.paper && paper), ...specifyRetrieval(request.method) }),
    create: (spec) => ({
      run: (brief, context) =>
        withinLimits(context, async (signal) => {
          const { prompt, neighbours } = Options.parse(spec.options);
          const model = spec.model as ModelSpec;
          const { index, hits } = await retrieve(spec, brief, context);
          const found = neighbours > 0 ? hits.flatMap((hit) => elementOf(index, hit) ?? []) : [];
          const shown = await showPassages(
            index,
            [...hits, ...dependencies(index, found, neighbours)],
            characterBudget(model, MAX_SOURCE_CHARACTERS),
          );
          const sources = textOf(shown) || "(The search found nothing.)";
          return askOnce(model, fill(prompt, { sources, brief: brief.prompt }), { ...context, signal });
        }),
    }),
  };
}

/** A baseline without a model, which lists what the search finds. It shows what retrieval alone is worth. */
const searchOnly: Scaffold = {
  name: "search",
  kind: "qa",
  needs: "files",
  chunking: chunkingOf,
  async specify({ argument, model, method }) {
    if (argument || model)
      throw new UserError(
        "wrong-model",
        "The agent `search` takes no model.",
        "Write just search, or function-rag:MODEL.",
      );
    return { version: VERSION, options: { hits: 10, ...specifyRetrieval(method) } };
  },
  create: (spec) => ({
    async run(brief, context) {
      const { hits } = await retrieve(spec, brief, context);
      const lines = hits.map(({ path, name, startLine, endLine }) =>
        name ? itemText({ path, name }) : `${path}:${startLine}-${endLine}`,
      );
      const reply = lines.length > 0 ? ["Answer:", ...new Set(lines)].join("\n") : "";
      context.emit({ type: "message", text: reply });
      return { ending: { how: "finished" }, reply };
    },
  }),
};

const { by: _by, ...window } = WINDOWS;

export const baselines = [
  direct,
  rag("function-rag", { hits: 10 }, {}),
  rag("window-rag", { hits: 10, window }, { hits: 5, window: { lines: 500, overlap: 100 } }),
  rag("graph-rag", { hits: 6, neighbours: 8 }, {}),
  searchOnly,
];
