import { resolve } from "node:path";
import { z } from "zod";
import { Fault } from "../domain/errors.ts";
import type { ModelSpec } from "../domain/model.ts";
import { findProvider } from "../models/providers.ts";
import { expandHome } from "../system/host-paths.ts";
import type { Scaffold } from "./agent.ts";
import { checkAccess, usesLogin } from "./hosting/choose-login.ts";
import { ownProgramsOf, programsOf } from "./hosting/command-programs.ts";
import {
  exposureWarnings,
  HostInputs,
  hostInputsFootprint,
  hostInputVariables,
  hostNeedsOf,
  specifyHostInputs,
} from "./hosting/host-inputs.ts";
import { findInstallation, versionToRun } from "./hosting/installation.ts";
import { requireServerPrograms, serverLine } from "./hosting/mcp-servers.ts";
import { runProgram } from "./hosting/run-program.ts";
import type { Program } from "./programs/program.ts";

const Options = HostInputs.extend({ args: z.array(z.string()), program: z.string().optional(), login: z.boolean() });

/** `NAME[:MODEL]`: an agent program in the workspace's sandbox. */
export function programScaffold(program: Program): Scaffold {
  return {
    name: program.name,
    kind: program.kind,
    takes: [
      "args",
      "program",
      ...(program.login ? ["login" as const] : []),
      ...(program.takesServers ? ["mcpServers" as const] : []),
    ],
    skillFolder: program.skillFolder,
    models: {
      vendor: program.vendor,
      accepts: ({ provider }) =>
        provider === program.vendor || program.protocols.some((name) => name === findProvider(provider)?.protocol.name),
    },

    async specify(request) {
      const { version, parts } = await versionToRun(program, request.program, request.usesContainer);
      const login = usesLogin(program, request.model as ModelSpec, request.login);
      const namedProgram = request.program && { program: request.program };
      requireServerPrograms(request.mcpServers);
      const inputs = await specifyHostInputs(request, { installed: parts, line: serverLine(request.mcpServers) });
      return { version, options: { ...inputs, args: request.args, login, ...namedProgram } };
    },

    check: async ({ model, options }) => checkAccess(program, model as ModelSpec, Options.parse(options).login),

    footprint: ({ options, mcpServers = {} }) =>
      hostInputsFootprint(Options.parse(options), ownProgramsOf(serverLine(Object.values(mcpServers)))),

    hostNeeds({ options, version, mcpServers = {} }) {
      const { program: namedFile, login, ...inputs } = Options.parse(options);
      const named = namedFile === undefined ? [] : [{ command: resolve(expandHome(namedFile)), args: [] }];
      return {
        ...hostNeedsOf(inputs, serverLine([...named, ...Object.values(mcpServers)])),
        program: { name: program.name, version: namedFile === undefined ? version : undefined, usesLogin: login },
      };
    },

    create(spec) {
      const options = Options.parse(spec.options);
      return {
        async run(brief, context) {
          const installation = await findInstallation(program, options.program);
          if (installation.version !== spec.version) {
            const message = `${program.name} has version ${installation.version}, and the run began with ${spec.version}.`;
            const next = "Install that version to go on, or run again to start anew with this one.";
            throw new Fault("agent-changed", message, { next, fatal: true });
          }
          const { mcpServers = {} } = spec;
          const mounts = [...options.mounts, ...programsOf(serverLine(Object.values(mcpServers))).mounts];
          const prompt = `${context.instructions.inWorkspace}\n\n${brief.prompt}`;
          context.emit({ type: "prompt", text: prompt });
          const { warnings, ...result } = await runProgram(
            {
              program,
              installation,
              login: options.login ? program.login : undefined,
              shell: context.workspace,
              prompt,
              proposal: context.proposal,
              model: spec.model as ModelSpec,
              args: options.args,
              seconds: context.limits.seconds,
              hosts: spec.hosts ?? [],
              mounts,
              mcpServers,
              variables: hostInputVariables(options, context),
              emit: context.emit,
            },
            context,
          );
          const exposed = await exposureWarnings(context, [...installation.mounts, ...mounts]);
          return { ...result, litter: program.litter, warnings: [...warnings, ...exposed] };
        },
      };
    },
  };
}
