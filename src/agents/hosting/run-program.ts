import { isFields, parseJson } from "../../common/json.ts";
import { errorLine } from "../../common/words.ts";
import type { Ending } from "../../domain/attempt.ts";
import { Fault, messageOf } from "../../domain/errors.ts";
import { modelName } from "../../domain/model.ts";
import type { Emit, TranscriptEvent } from "../../domain/transcript.ts";
import { NO_TOKENS, sumTokens, type Usage } from "../../domain/usage.ts";
import { USER_SHELL } from "../../execution/sandboxes/host-view.ts";
import type { Shell } from "../../execution/workspace/shell.ts";
import type { Models, ModelUse } from "../../models/models.ts";
import { unknownPrice } from "../../models/prices.ts";
import { causeOf } from "../../models/relay/failure.ts";
import type { Account, Login, Program, ProgramSetup } from "../programs/program.ts";
import { connect } from "./connect.ts";
import { endingOf } from "./ending-of.ts";
import { HomeFiles } from "./home-files.ts";
import type { Installation } from "./installation.ts";
import { LentLogin } from "./lent-login.ts";
import { OutputLines } from "./output-lines.ts";
import { OwnUsage } from "./own-usage.ts";

const POLL_MS = 200;
/** For a usage limit that does not say when it resets. */
const PAUSE_MS = 15 * 60_000;
/** How programs quote the status of their vendor's error. */
const STATED_STATUS = /(?:API Error|status|"code"):? ?([45]\d\d)\b/i;

export interface ProgramRun extends Pick<ProgramSetup, "prompt" | "proposal" | "model" | "args" | "asModel"> {
  program: Program;
  installation: Installation;
  /** Absent where the gateway holds a key. */
  login: Login | undefined;
  shell: Shell;
  seconds: number;
  hosts: string[];
  mounts: string[];
  variables: Record<string, string>;
  emit: Emit;
}

/** Runs an agent program to its end, and follows its output and its files on the way. */
export async function runProgram(
  { program, installation, login, shell, emit, ...run }: ProgramRun,
  context: ModelUse & { models: Models },
): Promise<{ ending: Ending; reply: string; warnings: string[] }> {
  const { meter, models, secrets, signal } = context;
  const home = new HomeFiles(shell.box.host("home"));
  const reader = program.read();
  using lent = login && new LentLogin(login, home, secrets);
  const basis: Usage["basis"] = login?.isPaidByUse ? "reported" : "subscription";
  const own = new OwnUsage(await models.prices(), run.model, basis);
  const answeredBefore = meter.troubles.answered;

  const syncLogin = () => {
    try {
      lent?.sync();
    } catch (error) {
      meter.halted ??= new Fault(
        "login-lost",
        `The refreshed login of ${program.name} cannot be saved: ${messageOf(error)}`,
        { fatal: true, next: login?.help },
      );
    }
  };
  let hasActed = false;
  const tell = (events: TranscriptEvent[], isFinal = false) => {
    hasActed ||= events.some(({ type }) => type === "message" || type === "tool-call");
    events.forEach(emit);
    if (!lent) return;
    for (const usage of own.additions(reader.account.usage, isFinal)) meter.report(usage);
    // A tool's result is followed by another call. The meter ends the program if it may not make one.
    if (!events.some(({ type }) => type === "tool-result")) return;
    if (own.unpriced && meter.needsPrices) meter.halted ??= unknownPrice(own.unpriced);
    meter.checkLimits(signal).catch(() => {});
  };
  let errors = "";
  const lines = new OutputLines((type, text) => {
    // First, so that a token that was just refreshed is known before any output could show it.
    syncLogin();
    if (type === "stderr") errors += text;
    else if (program.echoes) return;
    if (type === "stderr" || !reader.event) return emit({ type, text });
    for (const line of text.split(/(?<=\n)/)) {
      const event = parseJson(line);
      tell(isFields(event) ? reader.event(event) : line.trim() ? [{ type, text: line }] : []);
    }
  });
  const poll = () => {
    syncLogin();
    tell(reader.poll?.(home) ?? []);
  };

  if (lent) await meter.checkLimits(signal);
  const exit = await (async () => {
    const reach = login ? { hosts: [...login.hosts, ...run.hosts] } : run;
    await using connection = await connect(shell, context, reach);
    const launch = program.start({
      ...run,
      api: connection.api,
      version: installation.version,
      installed: installation.mounts,
      home: shell.box.inside("home"),
    });
    await home.create(launch.files ?? {});
    const variables = {
      SHELL: USER_SHELL,
      ...run.variables,
      ...launch.variables,
      ...(lent && (await meter.waitOut(lent.lend()))),
    };
    const polling = setInterval(poll, POLL_MS);
    try {
      return await connection.exec({
        argv: [...installation.argv, ...launch.args],
        stdin: launch.stdin ?? "",
        seconds: run.seconds,
        variables,
        path: installation.path,
        mounts: [...installation.mounts, ...run.mounts],
        onOutput: lines.add,
      });
    } finally {
      clearInterval(polling);
      lines.end();
      poll();
      if (lent) await meter.waitOut(own.lookUpPrices(reader.account.usage));
      tell([], true);
    }
  })();

  if (exit.code !== 0 && !exit.stopped) reader.failed?.(errors.trim());
  const { account } = reader;
  if (exit.stopped === "time" && account.retrying)
    account.refusal ??= { why: "other", message: `It was still retrying at the time limit. ${account.retrying}` };
  const told = (!exit.stopped && account.ending) || endingOf(exit, secrets.hideInLog(errors));
  const ending = meter.verdict(
    (login && !meter.halted && refusalEnding(program, login, account, lent?.wasOvertaken)) || told,
  );
  const wasAnswered = login ? account.usage.length > 0 || hasActed : meter.troubles.answered > answeredBefore;
  if (!wasAnswered && ending.how !== "context-limit" && ending.how !== "refused") {
    const cause = account.refusal?.message ?? (ending.how === "finished" ? errorLine(exit.output) : ending.detail);
    throw new Fault("agent-not-started", `${program.name} got no reply from its model. ${cause}`, { log: exit.output });
  }
  // A program that counts only at its end has no count after a timeout, which is not the same as no cost.
  if (login && account.usage.length === 0)
    meter.report({ ...NO_TOKENS, model: modelName(run.model), calls: 0, cost: null, basis });
  for (const { model: id, cost, isListPrice } of login ? [] : account.usage) {
    if (id && cost && isListPrice) meter.adoptCost(modelName({ ...run.model, id }), cost);
  }
  const warnings = login ? [] : unmeteredWarnings(account, meter.usage);
  if (account.usedWeb) warnings.push("The agent searched the web through its vendor, where it could find the answer.");
  return { ending, reply: account.reply, warnings };
}

/** Throws where the vendor's refusal is no result of the agent's. */
function refusalEnding(
  { name }: Program,
  login: Login,
  { refusal }: Account,
  wasOvertaken = false,
): Ending | undefined {
  if (!refusal) return undefined;
  const message = `${name}: ${refusal.message.slice(0, 300)}`;
  if (refusal.why === "login" && !wasOvertaken)
    throw new Fault("bad-key", message, { fatal: true, next: `${login.help} Then run the same command again.` });
  if (refusal.why === "usage-limit") {
    const { resetsAt = 0 } = refusal;
    throw new Fault("usage-limit", message, { resumeAt: resetsAt > Date.now() ? resetsAt : Date.now() + PAUSE_MS });
  }
  const status = Number(STATED_STATUS.exec(refusal.message)?.[1] ?? 400);
  const cause = refusal.why === "policy" ? "refusal" : causeOf(status, refusal.message);
  if (cause === "context") return { how: "context-limit", detail: message };
  if (cause === "refusal") return { how: "refused", detail: message };
  throw new Fault("model-outage", message);
}

/** The program's own count is a check on ours. */
function unmeteredWarnings({ usage }: Account, metered: Usage[]): string[] {
  const own = sumTokens(usage);
  const ours = sumTokens(metered);
  const isMore = own.input + own.output > 1.05 * (ours.input + ours.output);
  return isMore
    ? ["The program counts more tokens than passed the gateway, so its cost may be higher than is shown."]
    : [];
}
