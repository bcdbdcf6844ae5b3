import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { shellWord } from "../../common/shell-word.ts";
import type { Service } from "../../domain/environment.ts";
import type { Box, Exit } from "../sandboxes/sandbox.ts";
import { provideAssets } from "../workspace/assets.ts";
import type { ShellCommand } from "../workspace/shell.ts";

/** The line with which the script reports a service that failed. */
const FAILURE = /^repotrial: (The service .*)/m;

/** The servers of one workspace. They have its network and its files, and nothing of them outlives it. */
export class Services {
  private constructor(
    readonly variables: Record<string, string>,
    private readonly launcher: string[],
  ) {}

  static async open(box: Box, services: Record<string, Service> = {}): Promise<Services> {
    const variables: Record<string, string> = {};
    const calls: string[] = [];
    for (const [index, [name, service]] of Object.entries(services).entries()) {
      const port = String(await freePort());
      const state = join(box.inside("home"), ".services", String(index));
      const fillIn = (text = "", data = '"$REPOTRIAL_DATA"') =>
        text.replaceAll("{port}", port).replace(/(["']?)\{data\}\1/g, () => data);
      for (const [key, value] of Object.entries(service.variables)) variables[key] = fillIn(value, join(state, "data"));
      const lines = [service.setup, service.start, service.ready, service.migrate].map((line) => fillIn(line));
      calls.push(["service", name, state, String(Math.ceil(service.seconds)), ...lines].map(shellWord).join(" "));
    }
    if (calls.length === 0) return new Services({}, []);
    await writeFile(join(box.host("tools"), "services"), `${calls.join("\n")}\n`);
    const script = await provideAssets(box, "shell/with-services.sh");
    return new Services(variables, ["/bin/sh", script, join(box.inside("tools"), "services"), box.inside("repo")]);
  }

  static failureIn({ output }: Exit): string | undefined {
    return FAILURE.exec(output)?.[1];
  }

  get exist(): boolean {
    return this.launcher.length > 0;
  }

  around(command: ShellCommand): ShellCommand {
    return { ...command, argv: [...this.launcher, ...command.argv] };
  }
}

/** In a sandbox every port is free, but plain processes share the machine's ports. */
async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
