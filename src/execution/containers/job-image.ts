import { existsSync, readFileSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { hashBytes, hashData } from "../../common/hash.ts";
import { textAt } from "../../common/json.ts";
import { Fault } from "../../domain/errors.ts";
import type { Progress } from "../../domain/progress.ts";
import { scratch } from "../../system/scratch.ts";
import type { Engine } from "../sandboxes/containers/engine.ts";
import { CERTIFICATE_BUNDLE, CERTIFICATE_VARIABLES, IN_CONTAINER } from "./layout.ts";
import { storageNameOf } from "./storage.ts";

const DEFAULT_BASE_IMAGE = "docker.io/mambaorg/micromamba:2.3.2-debian12-slim";
/** It is no setting, because the base image is trusted with the keys, and a settings file may come with a repository. */
export const BASE_IMAGE_VARIABLE = "REPOTRIAL_BASE_IMAGE";

/** No interpreter is among these: a project's own image takes the place of `/usr`, and toolchains must outlast that. */
const SYSTEM_PACKAGES = "build-essential pkg-config ca-certificates p11-kit curl bzip2 unzip procps tini";
const TOOLKIT_PACKAGES = "nodejs=22 python=3.12 bubblewrap>=0.11 git ripgrep uv";

const PACKAGE = fileURLToPath(new URL("../../..", import.meta.url));

export interface JobImageRequest {
  engine: Engine;
  /** The host's cache, to which the image belongs. */
  cache: string;
  /** A local image, whose files become the system that commands see. */
  projectImage?: string | undefined;
  progress: Progress;
  signal: AbortSignal | undefined;
}

/** Builds the image in which jobs run, unless it is there, and returns its name. It holds this very copy of repotrial. */
export async function provideJobImage(request: JobImageRequest): Promise<string> {
  const { engine, cache, projectImage, progress, signal } = request;
  const remedy = `Set ${BASE_IMAGE_VARIABLE} to another image of Debian or Ubuntu with micromamba, or do without a sandbox by the setting \`sandbox: process\`.`;
  try {
    const base = await engine.provide(process.env[BASE_IMAGE_VARIABLE] || DEFAULT_BASE_IMAGE, { signal });
    const files = { Dockerfile: dockerfile(base, projectImage), ...(await contextFiles()) };
    const sources = projectImage ? [base, projectImage] : [base];
    const ids = await Promise.all(sources.map(async (image) => textAt(await engine.inspect("image", image), "Id")));
    const hashes = Object.entries(files).map(([path, content]) => [path, hashBytes(content)]);
    const name = `localhost/${storageNameOf(cache)}:${hashData([ids, hashes]).slice(0, 16)}`;
    if (await engine.inspect("image", name)) return name;

    progress({
      type: "note",
      text: `Building the ${engine.name} image for the jobs. The first one takes some minutes.`,
    });
    await using context = await scratch();
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(context.path, path)), { recursive: true });
      await writeFile(join(context.path, path), content);
    }
    await engine.ask(["build", "--force-rm", "--network=host", `--tag=${name}`, context.path], { signal });
    return name;
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const message = `The image for the jobs could not be made. ${error.message}`;
    throw new Fault("no-sandbox", message, { log: error.log, next: error.next ?? remedy, fatal: true });
  }
}

/** What changes least comes first, so that the engine reuses those layers. */
function dockerfile(base: string, projectImage: string | undefined): string {
  const { toolkit, package: folder } = IN_CONTAINER;
  const toolkitPackages = TOOLKIT_PACKAGES.replace(/\S+/g, "'$&'");
  return `FROM ${base}
USER root
ENV PATH=${toolkit}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
ENV ${CERTIFICATE_VARIABLES.map((name) => `${name}=${CERTIFICATE_BUNDLE}`).join(" ")}
COPY certificates /usr/local/share/ca-certificates/repotrial
RUN apt-get update -qq \\
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ${SYSTEM_PACKAGES} \\
 && update-ca-certificates \\
 && mkdir -p /etc/ssl/certs/java \\
 && trust extract --overwrite --format=java-cacerts --purpose=server-auth /etc/ssl/certs/java/cacerts \\
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
RUN micromamba create --yes --quiet --root-prefix /tmp/mamba --prefix ${toolkit} \\
    --override-channels --channel conda-forge ${toolkitPackages} \\
 && rm -rf /tmp/mamba
WORKDIR ${folder}
COPY dependencies.json package.json
RUN npm install --ignore-scripts --no-audit --no-fund --cache /tmp/npm && rm -rf /tmp/npm
${projectImage ? `COPY --from=${projectImage} / ${IN_CONTAINER.projectImage}` : ""}
COPY package ./
`;
}

async function contextFiles(): Promise<Record<string, string | Buffer>> {
  const folders = await Promise.all(
    ["dist", "assets"].map((folder) => readdir(join(PACKAGE, folder), { recursive: true, withFileTypes: true })),
  );
  const paths = folders
    .flat()
    .filter((entry) => entry.isFile() && !/^\.|\.(d\.ts|map)$/.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name).slice(PACKAGE.length));
  const own = ["package.json", ...paths.sort()].map((path) => [`package/${path}`, readFileSync(join(PACKAGE, path))]);
  return {
    "dependencies.json": JSON.stringify({ dependencies: await installedDependencies() }),
    "certificates/none": "",
    ...Object.fromEntries(userCertificates().map((text, index) => [`certificates/${index}.crt`, `${text}\n`])),
    ...Object.fromEntries(own),
  };
}

/** They are installed again, since some are native. The versions are the host's, so that prices and parsers are the same. */
async function installedDependencies(): Promise<Record<string, string>> {
  const manifestIn = async (folder: string) => JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const dependencies: Record<string, string> = (await manifestIn(PACKAGE)).dependencies;
  const { resolve } = createRequire(import.meta.url);
  for (const name of Object.keys(dependencies)) {
    const folder = resolve.paths(name)?.find((modules) => existsSync(join(modules, name, "package.json")));
    if (folder) dependencies[name] = (await manifestIn(join(folder, name))).version;
  }
  return dependencies;
}

/** A company's proxy signs with its own authority. */
function userCertificates(): string[] {
  const files = CERTIFICATE_VARIABLES.map((name) => process.env[name] ?? "").filter((file) => existsSync(file));
  const text = files.map((file) => readFileSync(file, "utf8")).join("\n");
  return [...new Set(text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g))];
}
