import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { POSTGRES } from "./needs.ts";
import { start, until } from "./product.ts";
import { folder } from "./repo.ts";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((done) => server.close(done));
  return port;
}

/** A server that can be killed and started again on its port. */
async function running(url, argv, options, { stopWith = "SIGKILL", cleanUp = () => {} } = {}) {
  let child: ReturnType<typeof spawn>;
  const server = {
    url,
    async start() {
      let output = "";
      child = spawn(argv[0], argv.slice(1), options);
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
      await until(() => /ready to accept connections/i.test(output) || child.exitCode !== null);
      if (child.exitCode !== null) throw new Error(output);
    },
    async kill(signal = stopWith) {
      if (child.kill(signal)) await once(child, "close");
    },
    [Symbol.asyncDispose]: () => server.kill().then(cleanUp),
  };
  await server.start();
  return server;
}

/** It keeps nothing, so a kill loses all that it held. `flags` are given the port. */
export async function valkey(flags = (port) => ["--port", port]) {
  const port = await freePort();
  const argv = ["valkey-server", "--bind", "127.0.0.1", "--save", "", ...flags(`${port}`)];
  return running(`redis://127.0.0.1:${port}`, argv, { cwd: folder() });
}

export async function postgres() {
  const port = await freePort();
  const data = mkdtempSync(join(tmpdir(), "queue-"));
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: 65_534, gid: 65_534 } : {};
  if (user.uid) chownSync(data, user.uid, user.gid);
  const options = { ...user, cwd: data };
  execFileSync(`${POSTGRES}/initdb`, ["--no-sync", "--auth=trust", "--username=test", "."], options);
  const argv = [`${POSTGRES}/postgres`, "-D", ".", "-F", "-h", "127.0.0.1", "-k", "", "-p", `${port}`];
  return running(`postgres://test@127.0.0.1:${port}/postgres`, argv, options, {
    stopWith: "SIGQUIT",
    cleanUp: () => rmSync(data, { recursive: true }),
  });
}

/** `repotrial worker`, with a folder and a cache of its own. */
export async function worker(url, { jobs = 1, env = {} } = {}) {
  const own = { REPOTRIAL_CACHE: folder(), TMPDIR: folder(), ...env };
  const started = start(folder(), ["worker", "--queue", url, "--jobs", `${jobs}`], own);
  await until(() => started.output.stderr.includes("takes jobs") || started.child.exitCode !== null);
  return {
    ...started,
    cache: own.REPOTRIAL_CACHE,
    did: (job) => started.output.stderr.match(new RegExp(`^${job}\\b.*: done in`, "gm"))?.length ?? 0,
    async [Symbol.asyncDispose]() {
      started.child.kill("SIGTERM");
      await started.done;
    },
  };
}
