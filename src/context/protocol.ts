import { readdirSync } from "node:fs";
import { chooseAmong } from "../common/suggest.ts";
import { UserError } from "../domain/errors.ts";
import type { Retrieval } from "../domain/retrieval.ts";
import type { Kind } from "../kinds/kind.ts";
import { noEmbeddings } from "../models/parse-model.ts";
import { findProvider } from "../models/providers.ts";
import { PROMPT_FOLDER, placeholdersIn, promptOf } from "../settings/prompts.ts";
import type { Protocol } from "../settings/protocol.ts";
import { expandHome } from "../system/host-paths.ts";
import { readTextFile } from "../system/read-text-file.ts";
import type { Context } from "./context.ts";
import { resolveModel } from "./models.ts";

export interface RetrievalOptions {
  /** An embedding model to search with. */
  embedder?: string | undefined;
  /** `lexical`, `dense` or `fused`. The default is `lexical`, and with an embedder `fused`, or `dense` under the paper's protocol. */
  retrieval?: string | undefined;
}

export interface ProtocolOptions extends RetrievalOptions {
  /** `paper` keeps to the parameters and the counting of the kind's paper. */
  protocol?: string | undefined;
}

/** The placeholders that a user's prompt may leave out. It needs all the others. */
const OPTIONAL_PLACEHOLDERS = ["form", "types", "most", "discussion", "problems", "repository"];

export async function protocolOf(context: Context, options: ProtocolOptions): Promise<Protocol> {
  const { settings } = context;
  const { protocol = "default" } = options;
  if (protocol !== "paper" && protocol !== "default") {
    throw new UserError("unknown-protocol", `There is no protocol "${protocol}".`, "Choose paper or default.");
  }
  const prompts: Protocol["prompts"] = {};
  for (const [name, file] of Object.entries(settings.prompts)) prompts[name] = await readPrompt(name, file);
  const paper = protocol === "paper";
  return { paper, prompts, settings, retrieval: await retrievalOf(context, options, paper) };
}

export async function retrievalOf(
  context: Context,
  { embedder, retrieval }: RetrievalOptions,
  paper: boolean,
): Promise<Retrieval | undefined> {
  const withEmbedder = paper ? "dense" : "fused";
  const mode = retrieval ?? (embedder ? withEmbedder : "lexical");
  if (mode === "lexical") return undefined;
  if (mode !== "dense" && mode !== "fused")
    throw new UserError("unknown-retrieval", `There is no retrieval "${mode}".`, "Choose lexical, dense or fused.");
  if (!embedder)
    throw new UserError("no-model", `${mode} retrieval needs an embedding model.`, "Name one with --embedder.");
  const model = await resolveModel(context, embedder);
  const provider = findProvider(model.provider);
  if (!provider || provider.name === "anthropic") throw noEmbeddings(model);
  return { model, mode };
}

async function readPrompt(name: string, file: string): Promise<string> {
  const paths = readdirSync(PROMPT_FOLDER, { recursive: true, encoding: "utf8" });
  const names = paths.filter((path) => path.endsWith(".md")).map((path) => path.slice(0, -".md".length));
  if (!names.includes(name))
    throw new UserError("unknown-prompt", `There is no prompt "${name}".`, chooseAmong(name, names.sort()));
  const text = (await readTextFile(expandHome(file), 1)).replaceAll("\r\n", "\n");
  const known = placeholdersIn(promptOf({ prompts: {} }, name));
  const problem = problemOf(text, known);
  if (!problem) return text;
  const places = known.map((place) => `{{${place}}}`).join(", ") || "none";
  throw new UserError("bad-prompt", `${file} ${problem}.`, `The placeholders of ${name} are: ${places}.`);
}

function problemOf(prompt: string, known: string[]): string | undefined {
  if (prompt.trim() === "") return "is empty";
  const used = placeholdersIn(prompt);
  const unknown = used.find((place) => !known.includes(place));
  if (unknown) return `has the unknown place {{${unknown}}}`;
  const missing = known.find((place) => !used.includes(place) && !OPTIONAL_PLACEHOLDERS.includes(place));
  return missing && `lacks {{${missing}}}`;
}

/** Under the paper's protocol, tells the user where the kind still departs from its paper. */
export function noteDifferences({ progress }: Context, { paper }: Protocol, { name, differences }: Kind): void {
  if (!paper) return;
  const list = differences?.map((difference) => `\n  - ${difference}`).join("");
  const text = list
    ? `This still differs from the paper:${list}`
    : `--protocol paper changes nothing for ${name} tasks.`;
  progress({ type: "note", text });
}
