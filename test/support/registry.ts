import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Installer } from "../../src/execution/installs/installer.ts";
import { nodeRegistries } from "../../src/execution/installs/registries.ts";
import { processSandbox } from "../../src/execution/sandboxes/process-sandbox.ts";
import { folder, writeFiles } from "./repo.ts";

export const TOKEN = "token-7f3a9c51d2";

/** Serves `routes` on loopback to clients that send the token. */
async function serve(routesOf) {
  const requests = [];
  let routes = {};
  const registry = {
    requests,
    down: false,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url);
    const [scheme, value = ""] = request.headers.authorization?.split(" ") ?? [];
    const sent = scheme === "Basic" ? atob(value).split(":")[1] : value;
    const [type, body] = routes[path] ?? [];
    requests.push(path);
    if (sent !== TOKEN || registry.down) response.writeHead(401, { "www-authenticate": "Basic" }).end();
    else if (!body) response.writeHead(404).end();
    else
      response
        .writeHead(200, {
          "content-type": type,
          "cache-control": "no-store",
          "content-length": Buffer.byteLength(body),
        })
        .end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  registry.host = `127.0.0.1:${server.address().port}`;
  routes = routesOf(`http://${registry.host}`);
  return registry;
}

/** An npm registry. Each release is `{ name, version, date, code, dependencies, files }`. */
export function npmRegistry(releases) {
  return serve((origin) => {
    const routes = {};
    const packuments = {};
    for (const { date, code, files, ...manifest } of releases) {
      const { name, version } = manifest;
      const cwd = writeFiles(folder(), {
        "package/package.json": JSON.stringify(manifest),
        "package/index.js": code,
        ...files,
      });
      const tarball = execFileSync("tar", ["-czf", "-", "package"], { cwd });
      const path = `/${name}/-/${name.split("/").at(-1)}-${version}.tgz`;
      const dist = {
        tarball: origin + path,
        integrity: `sha512-${createHash("sha512").update(tarball).digest("base64")}`,
      };
      packuments[name] ??= { name, versions: {}, time: {}, "dist-tags": {} };
      packuments[name].versions[version] = { ...manifest, dist };
      packuments[name].time[version] = `${date}T00:00:00.000Z`;
      packuments[name]["dist-tags"].latest = version;
      routes[path] = ["application/octet-stream", tarball];
      routes[`/${name}`] = ["application/json", JSON.stringify(packuments[name])];
    }
    return routes;
  });
}

function wheelOf({ name, version, code, requires = [] }) {
  const info = `${name}-${version}.dist-info`;
  const filename = `${name}-${version}-py3-none-any.whl`;
  const content = {
    [`${name}/__init__.py`]: code,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n${requires.map((line) => `Requires-Dist: ${line}\n`).join("")}`,
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
  };
  const record = [...Object.keys(content), `${info}/RECORD`].map((path) => `${path},,\n`).join("");
  const cwd = writeFiles(folder(), { ...content, [`${info}/RECORD`]: record });
  execFileSync("python3", ["-m", "zipfile", "-c", filename, name, info], { cwd });
  return { filename, bytes: readFileSync(join(cwd, filename)) };
}

function brokenSourceOf({ name, version, buildError }) {
  const top = `${name}-${version}`;
  const cwd = writeFiles(folder(), {
    [`${top}/pyproject.toml`]: '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    [`${top}/backend.py`]: `raise SystemExit(${JSON.stringify(buildError)})\n`,
  });
  return { filename: `${top}.tar.gz`, bytes: execFileSync("tar", ["-czf", "-", top], { cwd }) };
}

/** A Python package index. Each release is `{ name, version, date, code, requires }`, or has a `buildError`. */
export function pythonIndex(releases) {
  return serve((origin) => {
    const routes = {};
    const files = {};
    for (const release of releases) {
      const { name, date } = release;
      const { filename, bytes } = release.buildError ? brokenSourceOf(release) : wheelOf(release);
      files[name] = [
        ...(files[name] ?? []),
        { filename, url: `${origin}/simple/${name}/${filename}`, hashes: {}, "upload-time": `${date}T00:00:00Z` },
      ];
      routes[`/simple/${name}/${filename}`] = ["application/octet-stream", bytes];
      routes[`/simple/${name}/`] = [
        "application/vnd.pypi.simple.v1+json",
        JSON.stringify({ meta: { "api-version": "1.1" }, name, files: files[name] }),
      ];
    }
    return routes;
  });
}

/** For a test that runs a package manager itself. */
export const nodeInstaller = () =>
  new Installer({ sandbox: processSandbox, folder: folder(), registries: [nodeRegistries] });

/** The files under these folders that hold the token. Links are not followed. */
export function filesWithToken(...folders) {
  try {
    return execFileSync("grep", ["-rlF", TOKEN, ...folders], { encoding: "utf8" });
  } catch (error) {
    if (error.status === 1) return "";
    throw error;
  }
}
