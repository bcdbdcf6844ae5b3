import { isFields, parseJson } from "../../common/json.ts";
import { errorLine } from "../../common/lines.ts";
import type { Ending } from "../../domain/attempt.ts";
import { Fault, messageOf } from "../../domain/errors.ts";
import { type ModelSpec, modelName } from "../../domain/model.ts";
import type { McpServer } from "../../domain/run.ts";
import type { Emit, TranscriptEvent } from "../../domain/transcript.ts";
import { NO_TOKENS, sumTokens, type Usage } from "../../domain/usage.ts";
import { USER_SHELL } from "../../execution/sandboxes/host-view.ts";
import type { Exit } from "../../execution/sandboxes/sandbox.ts";
import type { Shell } from "../../execution/workspace/shell.ts";
import type { Meter } from "../../models/meter.ts";
import type { Models, ModelUse } from "../../models/models.ts";
import { unknownPrice } from "../../models/prices.ts";
import { causeOf } from "../../models/relay/failure.ts";
import type { Login, OutputReader, Program, ProgramSetup, ProgramState } from "../programs/program.ts";
import { connect } from "./connect.ts";
import { endingOf } from "./ending-of.ts";
import { HomeFiles } from "./home-files.ts";
import type { Installation } from "./installation.ts";
import { LoginCopy } from "./login-copy.ts";
import { launchesOf } from "./mcp-servers.ts";
import { OutputLines } from "./output-lines.ts";
import { SelfReportedUsage } from "./self-reported-usage.ts";

const POLL_MS = 200;
/** How long to pause at a usage limit that does not say when it resets. */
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
  mcpServers?: Record<string, McpServer>;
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
  using loginCopy = login && new LoginCopy(login, home, secrets);
  const basis: Usage["basis"] = login?.isPaidByUse ? "reported" : "subscription";
  const ownUsage = new SelfReportedUsage(await models.prices(), run.model, basis);
  const answeredBefore = meter.callLog.answered;

  const syncLogin = () => {
    try {
      loginCopy?.sync();
    } catch (error) {
      meter.halted ??= new Fault(
        "login-lost",
        `The refreshed login of ${program.name} cannot be saved: ${messageOf(error)}`,
        { fatal: true, next: login?.help },
      );
    }
  };
  let hasActed = false;
  const record = (events: TranscriptEvent[], isFinal = false) => {
    hasActed ||= events.some(({ type }) => type === "message" || type === "tool-call");
    events.forEach(emit);
    // Without its server it is another agent, whose score would be taken for this one's.
    const [failed] = (reader.state.failedServers ?? []).filter((name) => Object.hasOwn(run.mcpServers ?? {}, name));
    if (failed)
      meter.halted ??= new Fault("agent-not-started", `${program.name} could not start the MCP server ${failed}.`);
    if (!loginCopy) return;
    for (const usage of ownUsage.additions(reader.state.usage, isFinal)) meter.report(usage);
    // A tool's result is followed by another call. The meter ends the program if it may not make one.
    if (!events.some(({ type }) => type === "tool-result")) return;
    if (ownUsage.unpriced && meter.needsPrices) meter.halted ??= unknownPrice(ownUsage.unpriced);
    meter.checkLimits(signal).catch(() => {});
  };
  let errors = "";
  const lines = new OutputLines((type, text) => {
    // The login is synced first, so that a refreshed token is known as a secret before any output shows it.
    syncLogin();
    if (type === "stderr") errors += text;
    else if (program.isStdoutRedundant) return;
    if (type === "stderr" || !reader.event) return emit({ type, text });
    for (const line of text.split(/(?<=\n)/)) record(eventsInLine(reader, line));
  });
  const poll = () => {
    syncLogin();
    record(reader.poll?.(home) ?? []);
  };

  if (loginCopy) await meter.checkLimits(signal);
  const exit = await execute();
  if (exit.code !== 0 && !exit.stopped) reader.onFailure?.(errors.trim());
  const { state } = reader;
  if (exit.stopped === "time" && state.retrying)
    state.refusal ??= { why: "other", message: `It was still retrying at the time limit. ${state.retrying}` };
  const stated = exit.stopped ? undefined : state.ending;
  const refused = login && !meter.halted ? refusalEnding(program, login, state, loginCopy?.wasReplaced) : undefined;
  const ending = meter.verdict(refused ?? stated ?? endingOf(exit, secrets.hideInLog(errors)));

  const wasAnswered = login ? state.usage.length > 0 || hasActed : meter.callLog.answered > answeredBefore;
  if (!wasAnswered && ending.how !== "context-limit" && ending.how !== "refused") {
    const cause = state.refusal?.message ?? (ending.how === "finished" ? errorLine(exit.output) : ending.detail);
    throw new Fault("agent-not-started", `${program.name} got no reply from its model. ${cause}`, { log: exit.output });
  }
  if (!login) adoptListPrices(meter, run.model, state);
  else if (state.usage.length === 0) {
    // A program that counts only at its end has no count after a timeout, which is not the same as no cost.
    meter.report({ ...NO_TOKENS, model: modelName(run.model), calls: 0, cost: null, basis });
  }
  const warnings = login ? [] : unmeteredWarnings(state, meter.usage);
  if (state.usedWeb) warnings.push("The agent searched the web through its vendor, where it could find the answer.");
  return { ending, reply: state.reply, warnings };

  async function execute(): Promise<Exit> {
    // Under a login the program calls its vendor itself, so the gateway is only a proxy.
    const allowed = login ? { hosts: [...login.hosts, ...run.hosts] } : { model: run.model, hosts: run.hosts };
    await using connection = await connect(shell, context, allowed);
    const command = program.start({
      ...run,
      api: connection.api,
      servers: launchesOf(run.mcpServers ?? {}, [...Object.keys(run.variables), ...connection.variableNames]),
      version: installation.version,
      installed: installation.mounts,
      home: shell.box.inside("home"),
    });
    await home.create(command.files ?? {});
    const loginVariables = loginCopy && (await meter.withClockPaused(loginCopy.install()));
    const variables = { SHELL: USER_SHELL, ...run.variables, ...command.variables, ...loginVariables };
    const polling = setInterval(poll, POLL_MS);
    try {
      return await connection.exec({
        argv: [...installation.argv, ...command.args],
        stdin: command.stdin ?? "",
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
      if (loginCopy) await meter.withClockPaused(ownUsage.lookUpPrices(reader.state.usage));
      record([], true);
    }
  }
}

/** A line that is not a JSON object is kept as text. */
function eventsInLine(reader: OutputReader, line: string): TranscriptEvent[] {
  const event = parseJson(line);
  if (reader.event && isFields(event)) return reader.event(event);
  return line.trim() ? [{ type: "stdout", text: line }] : [];
}

function adoptListPrices(meter: Meter, model: ModelSpec, { usage }: ProgramState): void {
  for (const { model: id, cost, isListPrice } of usage) {
    if (id && cost && isListPrice) meter.adoptCost(modelName({ ...model, id }), cost);
  }
}

/** Returns the ending if the vendor's refusal is the agent's result, and throws if it is not. */
function refusalEnding(
  { name }: Program,
  login: Login,
  { refusal }: ProgramState,
  wasReplaced = false,
): Ending | undefined {
  if (!refusal) return undefined;
  const message = `${name}: ${refusal.message.slice(0, 300)}`;
  if (refusal.why === "login" && !wasReplaced)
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
function unmeteredWarnings({ usage }: ProgramState, metered: Usage[]): string[] {
  const reported = sumTokens(usage);
  const counted = sumTokens(metered);
  const isMore = reported.input + reported.output > 1.05 * (counted.input + counted.output);
  return isMore
    ? ["The program counts more tokens than passed the gateway, so its cost may be higher than is shown."]
    : [];
}
