import { type Table, tableAt, textAt } from "../../config-files.ts";

const BUILDS = /\b(build|compile|babel|rollup|tsup|esbuild|webpack|swc|cp|generate)\b|\btsc\b(?!.*--noEmit)/;
const SCRIPT = /\.[cm]?[jt]sx?$/;

/** The build steps worth trying for a project's tests, the likeliest first. Null is no step. */
export function buildSteps(manifest: Table, changedSource: string[]): (string | null)[] {
  const script = (name: string) => textAt(manifest, "scripts", name) ?? "";
  // What `npm test` itself does before its last command, less the linters.
  const leading = [...script("pretest").split("&&"), ...script("test").split("&&").slice(0, -1)];
  const own = leading.filter((command) => BUILDS.test(command)).map((command) => command.trim());
  if (own.length > 0) return [own.join(" && "), null];

  const name = ["build", "compile", "prepare", "prepack"].find(
    (one) => one in tableAt(manifest, "scripts") && (!one.startsWith("pre") || BUILDS.test(script(one))),
  );
  if (!name) return [null];
  // Where built files are committed, the real fix passes without a build, and a fix to the source alone would not.
  const code = changedSource.filter(
    (path) => SCRIPT.test(path) && !/(^|\/)\.|\.config\.|^(examples?|docs|scripts|bench\w*)\//.test(path),
  );
  const isOutput = (path: string) =>
    /^(dist|build)\//.test(path) || (!path.startsWith("src/") && code.some((other) => other.startsWith("src/")));
  return code.some(isOutput) ? [`npm run ${name}`, null] : [null, `npm run ${name}`];
}
