import { z } from "zod";
import { USER_SHELL } from "../../execution/sandboxes/host-view.ts";
import type { Exit } from "../../execution/sandboxes/sandbox.ts";
import { describeExit } from "../../execution/sandboxes/supervise.ts";
import type { CodeIndex } from "../../repository/code/index/code-index.ts";
import { type Hit, type Query, search } from "../../repository/code/search/search.ts";

const LONGEST_RESULT = 12_000;
const LINES_PER_READ = 300;
const LARGEST_EDIT = 8 * 2 ** 20;
/** Linux refuses an argument that is longer than this. */
const LONGEST_ARGUMENT = 130_000;
const HITS = 8;
const LINES_PER_HIT = 15;
const COMMAND_SECONDS = 120;

/** Runs a command in the workspace. Files are read and written this way too, so that no link leads out of the sandbox. */
export type RunCommand = (
  argv: string[],
  options?: { stdin?: Uint8Array; seconds?: number },
) => Promise<Exit & { stdout: Buffer }>;

export type CodeSearch = (query: string) => Promise<{ index: CodeIndex; hits: Hit[] }>;

export async function findIn(index: CodeIndex, text: string, dense?: Query["dense"]): ReturnType<CodeSearch> {
  return { index, hits: await search(index, { text, limit: HITS, perFile: 2, dense }) };
}

export interface ToolResult {
  text: string;
  failed: boolean;
}

export interface LoopTool<Input = unknown> {
  description: string;
  input: z.ZodType<Input>;
  use(input: Input, run: RunCommand, find: CodeSearch): Promise<ToolResult>;
}

const tool = <Input>(definition: LoopTool<Input>): LoopTool => definition;
// The schemas stay plain, with their bounds out of sight: local servers turn them into grammars, which large bounds break.
const argumentText = z
  .string()
  .refine(
    (text) => text !== "" && !text.includes("\0") && Buffer.byteLength(text) <= LONGEST_ARGUMENT,
    "is empty, too long, or holds a null character",
  );
const path = argumentText.describe("From the repository's root.");
/** Many models write null for what they leave out, and numbers as strings. */
const optional = <Value>(schema: z.ZodType<Value>) =>
  z.preprocess((value) => value ?? undefined, schema.optional()).optional();
const wholeNumber = optional(
  z.preprocess(
    (value) => (typeof value === "string" ? Number(value) : value),
    z.number().transform((value) => Math.max(0, Math.ceil(value))),
  ),
);

const done = (text: string): ToolResult => ({ text: clipped(text), failed: false });
const failed = (text: string): ToolResult => ({ text: clipped(text), failed: true });

export const TOOLS: Record<string, LoopTool> = {
  shell: tool({
    description:
      "Run a shell command at the repository's root. Each runs by itself: no folder, variable or process carries over.",
    input: z.object({
      command: argumentText,
      seconds: wholeNumber.describe(`Its time limit. The default is ${COMMAND_SECONDS}.`),
    }),
    async use({ command, seconds }, run) {
      const exit = await run([USER_SHELL, "-c", command], { seconds: seconds || COMMAND_SECONDS });
      return exit.code === 0
        ? done(exit.output || "(no output)")
        : failed(`${exit.output}\n(The command ${describeExit(exit)}.)`);
    },
  }),

  read: tool({
    description: `Read a text file, with line numbers, at most ${LINES_PER_READ} lines at a time.`,
    input: z.object({ path, line: wholeNumber.describe("The line to start at.") }),
    async use({ path, line }, run) {
      const { code, stdout, output } = await run(["cat", "--", path]);
      if (code !== 0) return failed(output);
      if (stdout.includes(0)) return failed("That is a binary file.");
      const lines = stdout.toString().replace(/\n$/, "").split("\n");
      const first = line || 1;
      let text = "";
      let next = first;
      for (; next <= lines.length && next < first + LINES_PER_READ && text.length < LONGEST_RESULT - 2100; next++) {
        text += `${next}\t${lines[next - 1]?.slice(0, 2000)}\n`;
      }
      return done(next <= lines.length || !text ? `${text}(The file has ${lines.length} lines.)` : text);
    },
  }),

  edit: tool({
    description: "Replace a text that occurs exactly once in a file. Without `old`, write the whole file.",
    input: z.object({ path, old: optional(z.string()), new: z.string() }),
    async use({ path, old, new: replacement }, run) {
      let content: Buffer | string = Buffer.from(replacement);
      if (old) {
        const { code, stdout, output } = await run(["cat", "--", path]);
        if (code !== 0) return failed(output);
        content = stdout.length > LARGEST_EDIT ? "The file is too large." : replaced(stdout, old, replacement);
      }
      if (typeof content === "string") return failed(content);
      const write = ["/bin/sh", "-c", 'mkdir -p -- "$(dirname -- "$1")" && cat >"$1"', "sh", path];
      const { code, output } = await run(write, { stdin: content });
      return code === 0 ? done(`Wrote ${path}.`) : failed(output);
    },
  }),

  search: tool({
    description: "Find the lines that match an extended regular expression.",
    input: z.object({
      pattern: argumentText,
      path: optional(z.string()).describe("A folder, a file or a glob to keep to."),
    }),
    async use({ pattern, path }, run) {
      const place = path?.replaceAll("\0", "").slice(0, 4096) || ".";
      const { code, output } = await run(["git", "grep", "-nIE", "--untracked", "-e", pattern, "--", place]);
      if (code === 1) return done("Nothing matches.");
      return code === 0 ? done(output) : failed(output);
    },
  }),

  lookup: tool({
    description:
      "Find the functions and documents that best fit a description in words. It sees the files as they were before any edit.",
    input: z.object({ query: argumentText }),
    async use({ query }, _run, find) {
      const { index, hits } = await find(query);
      const texts = [];
      for (const { path, startLine, endLine, name } of hits) {
        const start = await index.numbered({
          path,
          startLine,
          endLine: Math.min(endLine, startLine + LINES_PER_HIT - 1),
        });
        texts.push(`${path}:${startLine}-${endLine} ${name ?? ""}\n${start}`);
      }
      return done(texts.join("\n\n") || "Nothing matches.");
    },
  }),

  finish: tool({
    description: "End the work.",
    input: z.object({ answer: optional(z.string()).describe("The answer that was asked for, or else what you did.") }),
    use: async ({ answer }) => ({ text: answer ?? "", failed: false }),
  }),
};

/** Works on bytes, so that the rest of a file stays as it is in any encoding. Returns the problem if there is one. */
function replaced(file: Buffer, old: string, replacement: string): Buffer | string {
  const withCarriageReturns = (text: string) => text.replace(/\r?\n/g, "\r\n");
  const isDos = file.includes("\r\n") && file.includes(withCarriageReturns(old));
  const from = isDos ? withCarriageReturns(old) : old;
  const to = isDos ? withCarriageReturns(replacement) : replacement;
  const at = file.indexOf(from);
  if (at < 0) return "The file does not hold that text.";
  if (file.includes(from, at + 1)) return "The file holds that text more than once. Give more of what surrounds it.";
  return Buffer.concat([file.subarray(0, at), Buffer.from(to), file.subarray(at + Buffer.byteLength(from))]);
}

export function clipped(text: string): string {
  const cut = text.length - LONGEST_RESULT;
  const half = LONGEST_RESULT / 2;
  const short = cut > 0 ? `${text.slice(0, half)}\n(${cut} characters are left out.)\n${text.slice(-half)}` : text;
  // The round trip through UTF-8 replaces half of a surrogate pair, which providers refuse.
  return Buffer.from(short).toString();
}
