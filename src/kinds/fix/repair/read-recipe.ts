import { UserError } from "../../../domain/errors.ts";
import { parseSettings } from "../../../settings/read-settings.ts";
import { Fallback, type FallbackInput } from "../../../settings/settings.ts";

/** A name, with extras and versions. No address, path or flag fits. */
const PACKAGE = /^((?:@\w[\w.-]*\/)?\w[\w.-]*)(\[[\w,-]+\])?((@| *[<>=!~])[\w.,*^~<>=! +-]*)?$/;
/** These would also reach the programs that start the sandbox. */
const UNSAFE_VARIABLE = /^((DY)?LD_\w*|BASH\w*|ENV|PATH|IFS|SHELLOPTS|PS4|GCONV_PATH|GLIBC_\w*|LOCPATH|REPOTRIAL_\w*)$/;

/**
 * Reads the settings that a model proposes, or says what is wrong with them. Installs have the network and registry
 * logins, so the model may give no install command, and no package whose name it may have made up. `filterKnown` keeps
 * the names that appear in the project or its logs.
 */
export async function readRecipe(
  reply: string,
  filterKnown: (names: string[]) => Promise<string[]>,
): Promise<{ written: FallbackInput; fallback: Fallback } | { problem: string }> {
  let read: { written: unknown; settings: Fallback };
  try {
    read = parseSettings(/```\w*\n([\s\S]*?)```/.exec(reply)?.[1] ?? reply, "The answer", Fallback);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { problem: error.message };
  }
  const { install, packages, variables, services } = read.settings.environment;
  if (install)
    return { problem: "environment.install is not allowed. Use environment.packages and environment.build." };
  const invalid = packages.find((spec) => !PACKAGE.test(spec) || /\.(tgz|gz|whl|zip|tar)$/.test(spec));
  if (invalid) return { problem: `${invalid} is not a package's name with a version.` };
  const names = packages.map((spec) => PACKAGE.exec(spec)?.[1] as string);
  const seen = await filterKnown(names);
  const unknown = names.find((name) => !seen.includes(name));
  if (unknown) return { problem: `Neither the repository nor the log names ${unknown}, so it cannot be installed.` };
  const unsafe = [variables, ...Object.values(services).map((service) => service.variables)]
    .flatMap(Object.keys)
    .find((name) => UNSAFE_VARIABLE.test(name));
  if (unsafe) return { problem: `The variable ${unsafe} cannot be set.` };
  return { written: read.written as FallbackInput, fallback: read.settings };
}
