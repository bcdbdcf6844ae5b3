import { mkdirSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { fetch, ProxyAgent } from "undici";
import { expect, test } from "vitest";
import { FileSender } from "../../src/context/containers/send-files.ts";
import { Fault, UserError } from "../../src/domain/errors.ts";
import { ProjectImageSystem } from "../../src/execution/containers/container-system.ts";
import { projectImageOf } from "../../src/execution/containers/project-image.ts";
import { Peer } from "../../src/pipeline/queues/container/peer.ts";
import { Tunnel } from "../../src/pipeline/queues/container/tunnel.ts";
import { EnvironmentSettings } from "../../src/settings/settings.ts";
import { writeCopies } from "../../src/system/file-copies.ts";
import { listen } from "../support/model-server.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

function connected() {
  const down = new PassThrough();
  const up = new PassThrough();
  return { host: new Peer(up, down), container: new Peer(down, up), up, down };
}

test("calls carry any text and both sorts of error, skip an engine's warnings, and fail when the other side ends", async () => {
  const { host, container, up } = connected();
  container.answerWith({
    echo: (given) => given,
    misuse: () => Promise.reject(new UserError("bad", "Wrong.", "Do this.")),
    fail: () => Promise.reject(new Fault("broken", "Broken.", { fatal: true })),
    never: () => new Promise(() => {}),
  });
  up.write("WARNING: this platform is not that of the image\n");
  const text = `\0\r\n\u2028\u2029 é 😀 \ud800 ${"ü".repeat(200_000)}`;
  expect(await host.call("echo", text)).toBe(text);
  await expect(host.call("misuse")).rejects.toMatchObject({ constructor: UserError, code: "bad", next: "Do this." });
  await expect(host.call("fail")).rejects.toMatchObject({ constructor: Fault, code: "broken", fatal: true });
  const unanswered = host.call("never");
  up.end();
  await expect(unanswered).rejects.toMatchObject({ code: "connection-lost" });
  await expect(host.call("echo", "")).rejects.toMatchObject({ code: "connection-lost" });
});

test("the tunnel carries a connection whole, and only for those who have its password", async () => {
  const { host, container, up, down } = connected();
  host.answerWith(new Tunnel(host).handlers);
  const tunnel = new Tunnel(container);
  container.answerWith(tunnel.handlers);
  const proxy = new URL(await tunnel.listen());
  using server = await listen(createServer((request, response) => request.pipe(response)));
  const body = Buffer.alloc(2_000_000, Buffer.from([0, 255, 10]));
  const echo = (uri) => fetch(server.url, { method: "POST", body, dispatcher: new ProxyAgent(uri) });
  expect(Buffer.from(await (await echo(proxy.href)).arrayBuffer()).equals(body)).toBe(true);
  await expect(echo(proxy.origin)).rejects.toThrow();
  for (const pipe of [up, down]) pipe.end();
});

test("a mount is copied with its modes and links, and the store and the clone inside it arrive empty", async () => {
  const files = { "run.sh": { executable: "echo" }, link: { link: "run.sh" }, "clone/fix.js": "the fix" };
  const mount = realpathSync(writeFiles(folder(), files));
  const target = folder();
  const deliver = (copies) => writeCopies(copies.map((copy) => ({ ...copy, path: join(target, copy.path) })));
  await new FileSender(deliver, [join(mount, "clone")]).send([mount]);
  expect(readFileSync(join(target, mount, "link"), "utf8")).toBe("echo");
  expect(statSync(join(target, mount, "run.sh")).mode & 0o111).toBe(0o111);
  expect(readdirSync(join(target, mount, "clone"))).toEqual([]);
});

const imageOf = (settings) => projectImageOf(EnvironmentSettings.parse(settings));

test("a dev container is read with its comments, and its image is named after what it is built from", () => {
  const described = (dockerfile) => {
    const root = writeFiles(folder(), {
      ".devcontainer/devcontainer.json":
        '\ufeff// Ours\r\n{ "build": { "dockerfile": "Dockerfile", "context": "..", "args": { "A": "b c" }, }, }',
      ".devcontainer/Dockerfile": dockerfile,
    });
    return { root, ...imageOf({ devContainer: join(root, ".devcontainer/devcontainer.json") }) };
  };
  const { root, name, build } = described("FROM one");
  expect(build).toEqual([`--file=${root}/.devcontainer/Dockerfile`, "--build-arg=A=b c", root]);
  expect([described("FROM one").name === name, described("FROM two").name === name]).toEqual([true, false]);
});

test.each([
  [{ image: "a", dockerfile: "b" }, "more than one"],
  [{ dockerfile: "/nowhere/Dockerfile" }, "There is no file /nowhere/Dockerfile"],
  [{ devContainer: join(writeFiles(folder(), { d: '{ "dockerComposeFile": "c.yml" }' }), "d") }, "neither an image"],
])("the image settings %j are refused with the cause", (settings, cause) => {
  expect(() => imageOf(settings)).toThrow(cause);
});

test("every copy of the project in an image is covered, and the packages beside it are not", async () => {
  const text = (name) => `# ${name}\n${"pass\n".repeat(60)}`;
  const repo = new Repo();
  repo.commit("Start the shop", {
    "src/shop/cart.py": text("cart"),
    "src/shop/pay.py": text("pay"),
    LICENSE: text(""),
  });
  const packages = "usr/lib/python3/dist-packages";
  const root = realpathSync(
    writeFiles(folder(), {
      [`${packages}/shop/cart.py`]: text("cart"),
      [`${packages}/shop/pay.py`]: text("a later pay"),
      [`${packages}/other/cart.py`]: text("another cart"),
      [`${packages}/other/LICENSE`]: text(""),
      "opt/app/src/shop/cart.py": text("cart"),
      "opt/tool/bin/tool": "",
      "usr/local/share/checkout/.git/HEAD": "",
      "usr/src/anything": "",
      "etc/alternatives": { link: "/etc" },
    }),
  );
  mkdirSync(join(root, "usr/local/work"));
  const system = new ProjectImageSystem(root, { variables: {}, workdir: "/usr/local/work" });
  await system.hideCopiesOf(repo.repository);
  const layers = system.layers();
  const paths = (how) => layers.flatMap((layer) => (layer.how === how ? [layer.path] : [])).sort();
  expect(paths("empty")).toEqual([
    "/opt/app",
    `/${packages}/shop`,
    "/usr/local/share/checkout/.git",
    "/usr/local/work",
    "/usr/src",
  ]);
  expect(paths("shown")).toContain("/opt/tool");
  // Followed, this link would show the `/etc` of the container that holds the keys.
  expect(paths("link")).toEqual(["/etc/alternatives"]);
});

test("an image's variables reach the commands, except those that lead to its own toolchains or its copy of the project", () => {
  const variables = { PATH: "/opt/tool/bin", GDAL_DATA: "/usr/share/gdal", PYTHONPATH: "/app", HOME: "/root" };
  const system = new ProjectImageSystem(folder(), { variables, workdir: "" });
  expect(system.variables({ PATH: "/work/env/bin", HOME: "/work/home" })).toEqual({
    PATH: "/work/env/bin:/opt/tool/bin:/repotrial/toolkit/bin",
    GDAL_DATA: "/usr/share/gdal",
    HOME: "/work/home",
  });
});
