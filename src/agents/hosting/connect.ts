import { existsSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { shellWord } from "../../common/shell-word.ts";
import type { ModelSpec } from "../../domain/model.ts";
import type { Exit } from "../../execution/sandboxes/sandbox.ts";
import { provideAssets } from "../../execution/workspace/assets.ts";
import type { Shell, ShellCommand } from "../../execution/workspace/shell.ts";
import type { Meter } from "../../models/meter.ts";
import type { Models } from "../../models/models.ts";
import type { WireProtocol } from "../../models/protocols/protocol.ts";
import { scratch } from "../../system/scratch.ts";
import { programsOf } from "./command-programs.ts";

/** Where the gateway answers inside a sandbox. It lies below the ports that tests are handed at random. */
const PORT = 29_173;
/** The path of a Unix socket holds about a hundred bytes. */
const LONGEST_SOCKET_PARENT = 40;
const CERTIFICATE_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"];

/** A model's API as an agent sees it. */
export interface GatewayApi {
  protocol: WireProtocol["name"];
  /** Without `/v1`. */
  root: string;
  /** A dummy value, since clients refuse to start without a key. */
  key: string;
}

/** A shell whose commands can reach the gateway. They end when the meter halts, and their clock pauses during waits. */
export interface GatewayConnection extends AsyncDisposable {
  api: GatewayApi | undefined;
  /** The variables by which a command reaches the allowed hosts. */
  variableNames: string[];
  exec(command: ShellCommand): Promise<Exit>;
}

export async function connect(
  shell: Shell,
  { models, meter }: { models: Models; meter: Meter },
  { model, hosts = [] }: { model?: ModelSpec | undefined; hosts?: string[] | undefined },
): Promise<GatewayConnection> {
  const meterHooks = { stalled: () => meter.halted !== undefined, paused: () => meter.isWaiting };
  if (!model && hosts.length === 0) {
    return {
      api: undefined,
      variableNames: [],
      exec: (command) => shell.exec({ ...command, ...meterHooks }),
      async [Symbol.asyncDispose]() {},
    };
  }
  const { openGateway } = await import("../../models/gateway/gateway.ts");
  const relay = model && (await models.relay(model, meter));
  const certificates = hosts.length > 0 ? await provideCertificates(shell) : {};
  const bridge = shell.isolation === "sandbox" ? await provideBridge(shell) : undefined;
  const gateway = await openGateway({ meter, relay, hosts, socket: bridge?.socket });

  const address = `127.0.0.1:${gateway.port ?? PORT}`;
  const proxy = `http://${bridge ? "" : `agent:${gateway.token}@`}${address}`;
  const variables = hosts.length > 0 ? { ...proxyVariables(proxy), ...certificates } : {};
  return {
    api: relay && {
      protocol: relay.protocol.name,
      root: `http://${address}/${gateway.token}`,
      key: "held-by-the-gateway",
    },
    variableNames: Object.keys(variables),
    exec: (command) =>
      shell.exec({
        ...command,
        ...meterHooks,
        argv: [...(bridge?.argv ?? []), ...command.argv],
        mounts: [...(command.mounts ?? []), ...(bridge?.mounts ?? [])],
        variables: { ...command.variables, ...variables },
      }),
    async [Symbol.asyncDispose]() {
      await gateway[Symbol.asyncDispose]();
      await bridge?.folder[Symbol.asyncDispose]();
    },
  };
}

/** Programs differ in whether they read these names in lower or in upper case. */
function proxyVariables(proxy: string): Record<string, string> {
  const direct = "localhost,127.0.0.1,::1";
  return {
    http_proxy: proxy,
    HTTP_PROXY: proxy,
    https_proxy: proxy,
    HTTPS_PROXY: proxy,
    no_proxy: direct,
    NO_PROXY: direct,
  };
}

/** The variables by which the providers' own libraries, and LiteLLM, find an API. */
export function apiVariables({ protocol, root, key }: GatewayApi): Record<string, string> {
  if (protocol === "openai")
    return { OPENAI_BASE_URL: `${root}/v1`, OPENAI_API_BASE: `${root}/v1`, OPENAI_API_KEY: key };
  if (protocol === "anthropic") return { ANTHROPIC_BASE_URL: root, ANTHROPIC_API_BASE: root, ANTHROPIC_API_KEY: key };
  return { GOOGLE_GEMINI_BASE_URL: root, GEMINI_API_BASE: `${root}/v1beta`, GEMINI_API_KEY: key };
}

/** The bridge runs on our own Node, since the workspace may have none. */
async function provideBridge({ box }: Shell) {
  const script = await provideAssets(box, "node/gateway-bridge.cjs");
  const folder = await scratch(Buffer.byteLength(tmpdir()) <= LONGEST_SOCKET_PARENT ? tmpdir() : "/tmp");
  const socket = join(folder.path, "gateway");
  return {
    folder,
    socket,
    argv: [process.execPath, script, socket, String(PORT)],
    mounts: [socket, ...programsOf(shellWord(process.execPath)).mounts],
  };
}

/** Copies the user's certificates into the box, since a company's proxy signs with its own authority. */
async function provideCertificates({ box }: Shell): Promise<Record<string, string>> {
  const variables: Record<string, string> = {};
  for (const name of CERTIFICATE_VARIABLES.filter((variable) => existsSync(process.env[variable] ?? ""))) {
    await copyFile(process.env[name] as string, join(box.host("tools"), `${name}.pem`));
    variables[name] = join(box.inside("tools"), `${name}.pem`);
  }
  return variables;
}
