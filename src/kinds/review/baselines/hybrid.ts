import { z } from "zod";
import type { AgentContext, AgentRequest, Scaffold } from "../../../agents/agent.ts";
import { askOnce } from "../../../agents/ask-once.ts";
import { programsOf } from "../../../agents/hosting/command-programs.ts";
import { endingOf } from "../../../agents/hosting/ending-of.ts";
import { HostInputs, hostInputVariables, specifyHostInputs } from "../../../agents/hosting/host-inputs.ts";
import { globMatcher } from "../../../common/globs.ts";
import { shellWord } from "../../../common/shell-word.ts";
import { Fault, UserError } from "../../../domain/errors.ts";
import type { ModelSpec } from "../../../domain/model.ts";
import { parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { quoted } from "../../../settings/prompts.ts";
import { findProgram } from "../../../system/find-program.ts";
import { showHeading } from "../show.ts";
import { baseline, runBaseline } from "./baseline.ts";
import { budgetOptions, promptWithDiff } from "./structured.ts";

const Options = HostInputs.extend({ line: z.string(), globs: z.array(z.string()) });

const MAX_OUTPUT_LENGTH = 100_000;
const LINT_SECONDS = 600;

/** The project's own settings for pylint are not read: they may name plugins, and no dependency is installed. */
function pylint(paper: boolean): string {
  return `pylint --rcfile=/dev/null --score=n --persistent=n --disable=${paper ? "C,W,E" : "C,import-error,no-name-in-module"} {files}`;
}

async function options(request: AgentRequest) {
  const { paper, settings } = request.method;
  const { linter, linterFiles } = settings.review;
  const line = linter ?? pylint(paper);
  const globs = linterFiles.length > 0 ? linterFiles : [linter ? "**" : "**/*.py"];
  if (!linter && !findProgram("pylint")) {
    const next =
      "Install it (uv tool install pylint), or set review.linter in repotrial.yaml to another linter's shell line.";
    throw new UserError("no-linter", "hybrid-review needs a linter, and pylint is not on the path.", next);
  }
  return { ...budgetOptions(request), ...(await specifyHostInputs(request, { line })), line, globs };
}

/** One call, with the diff and a linter's output for the changed files. The paper's code gives it no title or description. */
export const hybridReview: Scaffold = {
  ...baseline({ name: "hybrid-review", aliases: ["hybrid_review"], prompts: ["hybrid"], calls: 1, options }),
  create: (spec) => ({
    run: (_brief, context) =>
      runBaseline(spec, context, async (attempt) => {
        const { proposal, paper } = attempt;
        const settings = Options.parse(spec.options);
        const changed = parseDiff(proposal.diff ?? "").flatMap(({ path, status }) =>
          status === "removed" ? [] : path,
        );
        const files = changed.filter(globMatcher(settings.globs));
        const output = files.length > 0 ? await lint(settings, files, context) : "";
        const values = { lint: quoted("linter", output.trim().slice(0, MAX_OUTPUT_LENGTH) || "(no output)") };
        const prompt = await promptWithDiff(attempt, "hybrid", values, paper ? "" : showHeading(proposal));
        const warnings = files.length > 0 ? [] : ["The linter takes none of the changed files."];
        return { ...(await askOnce(spec.model as ModelSpec, prompt, attempt.context)), warnings };
      }),
  }),
};

async function lint(
  { line, ...hostInputs }: z.infer<typeof Options>,
  files: string[],
  context: AgentContext,
): Promise<string> {
  const { mounts, path } = programsOf(line);
  // With `./`, no file's name can pass for an option.
  const command = line.replaceAll("{files}", () => files.map((file) => shellWord(`./${file}`)).join(" "));
  const exit = await context.workspace.exec({
    argv: ["/bin/sh", "-c", command],
    seconds: Math.min(LINT_SECONDS, context.limits.seconds),
    variables: hostInputVariables(hostInputs, context),
    mounts: [...mounts, ...hostInputs.mounts],
    path,
  });
  const { how, detail } = endingOf(exit, exit.output);
  if (how === "not-found" || exit.stopped)
    throw new Fault("linter-failed", `The linter did not run to its end. ${detail}`, { log: exit.output });
  return context.secrets.hide(exit.output);
}
