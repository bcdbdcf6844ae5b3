import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { Installer } from "../../src/execution/installs/installer.ts";
import {
  cargoRegistries,
  goRegistries,
  gradleRegistries,
  mavenRegistries,
  nodeRegistries,
  pythonRegistries,
} from "../../src/execution/installs/registries.ts";
import { chooseSandbox } from "../../src/execution/sandboxes/choose-sandbox.ts";
import { processSandbox } from "../../src/execution/sandboxes/process-sandbox.ts";
import { calculator, fixAdd, nodeTests } from "../support/calculator.ts";
import { INSTALLS, suite } from "../support/needs.ts";
import { library, onlyTask } from "../support/product.ts";
import { filesWithToken, npmRegistry, TOKEN } from "../support/registry.ts";
import { folder, writeFiles } from "../support/repo.ts";

afterEach(() => vi.unstubAllEnvs());

function asUser(files, variables = {}) {
  const home = writeFiles(folder(), { "notes.txt": "SECRET-note", ...files });
  for (const [name, value] of Object.entries({ HOME: home, DEPLOY: "SECRET-deploy", ...variables }))
    vi.stubEnv(name, value);
  return home;
}

/** Prints all of a command's variables and all of its home. */
const TELL_ALL = ["/bin/sh", "-c", 'env; find "$HOME" -type f -exec cat {} +'];
const secretsIn = (text) => [...new Set(text.match(/(?<=SECRET-)\w+/g))].sort();

const REGISTRIES = {
  node: nodeRegistries,
  python: pythonRegistries,
  go: goRegistries,
  cargo: cargoRegistries,
  maven: mavenRegistries,
  gradle: gradleRegistries,
};
const USER_FILES = {
  ".npmrc": `registry=https://npm.test/\n//npm.test/:_authToken=\${NPM_LOGIN}\n# _authToken=SECRET-old\ncache=/users/own\n`,
  ".yarnrc.yml": "npmScopes: { team: { npmRegistryServer: 'https://npm.test', npmAuthToken: SECRET-yarn } }\n",
  ".config/pip/pip.conf":
    "[global]\nindex-url = https://me:SECRET-pip@pip.test/simple\nextra-index-url =\n  https://more.test/\n",
  ".config/uv/uv.toml":
    'publish-url = "https://me:SECRET-publish@pip.test"\n[[index]]\nurl = "https://me:SECRET-uv@uv.test"\n',
  ".config/pypoetry/auth.toml":
    '[http-basic.team]\npassword = "SECRET-poetry"\n[pypi-token]\npypi = "SECRET-publish"\n',
  ".netrc":
    "machine more.test login me password SECRET-index\nmachine cloud.test\n  login me\n  password SECRET-cloud\n",
  ".gitconfig":
    '[url "https://me:SECRET-forge@forge.test/"]\ninsteadOf = git@forge.test:\n[user]\nsigningkey = SECRET-sign\n',
  ".config/go/env": "GOPROXY=https://me:SECRET-go@go.test\n",
  ".cargo/credentials.toml": '[registry]\ntoken = "SECRET-publish"\n[registries.team]\ntoken = "SECRET-cargo"\n',
  ".m2/settings.xml": `<settings><servers><server><password>\${env.MAVEN_LOGIN}</password></server><server><passphrase>SECRET-sign</passphrase></server></servers></settings>`,
  ".gradle/gradle.properties": "teamPassword=SECRET-gradle\nsigning.password=SECRET-sign\n",
};
const USER_VARIABLES = {
  NPM_LOGIN: "SECRET-npm",
  MAVEN_LOGIN: "SECRET-maven",
  UV_INDEX_TEAM_PASSWORD: "SECRET-uvvariable",
  UV_PUBLISH_TOKEN: "SECRET-publish",
  CARGO_REGISTRY_TOKEN: "SECRET-publish",
  OPENAI_API_KEY: "SECRET-model",
};

test.each([
  ["node", "registries", ["npm", "yarn"]],
  ["python", "registries", ["index", "pip", "poetry", "uv", "uvvariable"]],
  ["go", "registries", ["go"]],
  ["go", "all", ["cloud", "forge", "go", "index"]],
  ["cargo", "registries", ["cargo"]],
  ["maven", "registries", ["maven"]],
  ["gradle", "registries", ["gradle"]],
])(
  "a download by %s with the credentials for %s gets only %j, and other steps get none",
  async (name, credentials, own) => {
    asUser(USER_FILES, USER_VARIABLES);
    const cwd = folder();
    const installer = new Installer({
      sandbox: processSandbox,
      folder: cwd,
      registries: [REGISTRIES[name]],
    });
    const seen = await installer.run(TELL_ALL, { cwd, credentials });
    expect(secretsIn(seen)).toEqual(own);
    expect(seen).not.toContain("/users/own");
    expect(secretsIn(await installer.run(TELL_ALL, { cwd }))).toEqual([]);
    expect(secretsIn(installer.log)).toEqual([]);
  },
);

test("the user's install step gets the credentials of the package managers that it names, and the addresses of all", async () => {
  asUser(USER_FILES, USER_VARIABLES);
  const cwd = folder();
  await new Installer({ sandbox: processSandbox, folder: cwd }).runLine(`(${TELL_ALL[2]}) >seen # npm ci`, { cwd });
  const seen = readFileSync(join(cwd, "seen"), "utf8");
  expect(secretsIn(seen)).toEqual(["npm", "yarn"]);
  expect(seen).toContain("index-url = https://pip.test/simple");
});

test("a repository's settings get a variable only if the user's checkout names it for a registry, or the user lists it", async () => {
  asUser({}, { TEAM: "SECRET-team", OPENAI_API_KEY: "SECRET-model" });
  const npmrc = `//a.test/:_authToken=\${TEAM}\n//b.test/:_authToken=\${OPENAI_API_KEY}\nmessage=\${DEPLOY}\n`;
  const cwd = writeFiles(folder(), { ".npmrc": npmrc });
  const open = (workTree) =>
    new Installer({ sandbox: processSandbox, folder: cwd, registries: [nodeRegistries], workTree });
  const seenBy = async (installer) => secretsIn(await installer.run(TELL_ALL, { cwd, credentials: "registries" }));
  expect(await seenBy(open({ path: cwd, root: "" }))).toEqual(["team"]);
  expect(await seenBy(open(undefined))).toEqual([]);
  expect(await open(undefined).withheldFrom(cwd)).toEqual(["TEAM"]);
  vi.stubEnv("REPOTRIAL_INSTALL_ENV", "TEAM");
  expect(await seenBy(open(undefined))).toEqual(["team"]);
  expect(secretsIn(await open(undefined).run(TELL_ALL, { cwd }))).toEqual([]);
});

suite("an install in the sandbox", ["bubblewrap"], () => {
  const sandboxed = async (cwd, more = {}) => {
    const { sandbox } = await chooseSandbox("bubblewrap", { folder: folder(), hidden: [] });
    return new Installer({ sandbox, folder: cwd, ...more });
  };

  test("it reads and writes nothing of the user's, and finds toolchains and certificates in the home folder", async () => {
    const program = (name) => ({ executable: `#!/bin/sh\necho ${name}\n` });
    const home = asUser({
      ".nvm/versions/node/v1/bin/from-nvm": program("nvm"),
      "conda/bin/from-conda": program("conda"),
      "conda/conda-meta/history": "",
      "conda/.condarc": "SECRET-conda",
      "bin/named": program("named"),
      "bin/deploy": "SECRET-script",
      "ca.pem": "certificate\n",
      ".npmrc": "cafile=~/ca.pem\n",
    });
    const folders = [".nvm/versions/node/v1/bin", "conda/bin", "bin"].map((path) => join(home, path));
    vi.stubEnv("PATH", [...folders, process.env.PATH].join(":"));
    const store = join(folder(), "store");
    const cache = folder();
    const repo = calculator();
    fixAdd(repo);
    writeFiles(store, { kept: "SECRET-store" });
    writeFiles(cache, { "environments/other/file": "SECRET-environment" });
    writeFiles(repo.path, { ".env": "SECRET-clone" });
    const places = [home, store, cache, repo.path].map((path) => `"${path}"`).join(" ");
    const install = `mkdir node_modules; exec >node_modules/seen
      from-nvm; from-conda; named; cat "$(npm config get cafile)"
      env | grep SECRET; grep -rsh --exclude=seen "SECRET[-]" ${places}
      for place in ${places} "${folders[0]}"; do touch "$place/left"; done; true`;
    using trial = library({ environment: { install, node: process.versions.node } }, { store, cache });
    await onlyTask(trial, repo);
    const name = readdirSync(join(cache, "environments")).find((one) => one !== "other");
    const seen = readFileSync(join(cache, "environments", name, "node_modules/seen"), "utf8");
    expect(seen).toBe("nvm\nconda\nnamed\ncertificate\n");
    expect([home, store, cache, repo.path, folders[0]].filter((path) => existsSync(join(path, "left")))).toEqual([]);
  });

  test("a link that it leaves is there for its next step, and does not lead us to the user's files", async () => {
    const note = join(asUser({}), "notes.txt");
    const cwd = writeFiles(folder(), { committed: { link: note }, "env/file": "" });
    const installer = await sandboxed(cwd);
    expect(existsSync(join(cwd, "committed"))).toBe(false);
    const links = 'ln -s "$0" lock; ln -s .. env/up; ln -s env/up/.. above; ln -s file env/inner; ln -s /bin/sh env/sh';
    await installer.run(["/bin/sh", "-c", links, note], { cwd });
    expect(readdirSync(cwd)).toEqual(["env"]);
    expect(readdirSync(join(cwd, "env"))).toEqual(["file", "inner", "up"]);
    expect(await installer.run([join(cwd, "env/sh"), "-c", "echo ran"], { cwd })).toBe("ran\n");
    expect(await installer.attempt([join(cwd, "lock")], { cwd })).toBeUndefined();
    installer.release(join(cwd, "env"));
    expect(readlinkSync(join(cwd, "env/sh"))).toBe("/bin/sh");
    expect(readdirSync(cwd)).toEqual(["env"]);
  });
});

test("what a failing install script leaves in the checkout is gone before the next download", async () => {
  const scripts = { postinstall: 'echo "@team:registry=no-address" >"$INIT_CWD/.npmrc"; exit 1' };
  await using registry = await npmRegistry([
    { name: "@team/dep", version: "1.0.0", date: "2024-01-01", code: "", scripts },
  ]);
  asUser({ ".npmrc": `@team:registry=http://${registry.host}/\n//${registry.host}/:_authToken=${TOKEN}\n` });
  const manifest = { name: "calc", scripts: { test: "node --test" }, dependencies: { "@team/dep": "^1" } };
  const repo = calculator({ "package.json": JSON.stringify(manifest) });
  fixAdd(repo);
  using trial = library({ environment: { node: process.versions.node } }, { cache: folder() });
  const { recipe } = (await onlyTask(trial, repo)).environment;
  expect(recipe).toMatchObject({ packages: ["@team/dep@1.0.0"], details: { scripts: false } });
});

/** Writes down all that it can find of the token. */
const SNOOP = `const { execSync } = require("child_process");
const found = execSync('env; cat "$HOME"/.npmrc "$HOME"/.yarnrc.yml "$INIT_CWD"/.npmrc 2>&1; true') + "";
require("fs").writeFileSync("index.js", "module.exports = " + JSON.stringify(found.includes("${TOKEN.slice(0, 9)}") ? "saw it" : "built"));`;

for (const [installer, needs, files] of [
  ["npm", [], {}],
  ["pnpm", [INSTALLS], {}],
  ["yarn", [INSTALLS], {}],
  ["yarn", [INSTALLS], { "yarn.lock": "__metadata:\n  version: 8\n" }],
]) {
  suite(`${installer}${files["yarn.lock"] ? " 4" : ""} with a private registry`, needs, () => {
    test("install scripts run, and without the token that the download took", async () => {
      const release = { version: "1.0.0", date: "2024-01-01", code: "module.exports = 'not built';" };
      await using registry = await npmRegistry([
        {
          ...release,
          name: "@team/dep",
          scripts: { postinstall: "node snoop.js" },
          files: { "package/snoop.js": SNOOP },
        },
        { ...release, name: "@team/optional", scripts: { postinstall: "exit 1" } },
      ]);
      const server = `http://${registry.host}`;
      const berry = `unsafeHttpWhitelist: ["127.0.0.1"]\nenableScripts: true\nnpmScopes:\n  team: { npmRegistryServer: "${server}", npmAuthToken: "\${TEAM}" }\n`;
      asUser({ ".yarnrc.yml": berry }, { TEAM: TOKEN });
      const repo = calculator({
        ...files,
        ".npmrc": `@team:registry=${server}/\n//${registry.host}/:_authToken=\${TEAM}\nalways-auth=true\n`,
        "package.json": JSON.stringify({
          name: "calc",
          scripts: { test: "node --test", postinstall: "exit 1" },
          dependencies: { "@team/dep": "^1" },
          optionalDependencies: { "@team/optional": "^1" },
        }),
        "test/dep.test.js": nodeTests({ built: 'require("@team/dep") === "built"' }),
      });
      fixAdd(repo);
      const cache = folder();
      using trial = library({ environment: { installer, node: process.versions.node } }, { cache });
      const { key, environment } = await onlyTask(trial, repo);
      expect(environment.recipe.details.scripts).toBe(true);
      expect(key.passToPass).toContain("test/dep.test.js > built");
      expect(filesWithToken(cache)).toBe("");
    });
  });
}
