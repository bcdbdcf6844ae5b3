import { anyOf } from "../patterns.ts";
import { lastCommandIn, wasOutageIn } from "./install-log.ts";
import { INSTALL_ENV_VARIABLE } from "./user-settings.ts";

/** Why an install failed. */
export interface InstallCause {
  /** A sentence for the user. */
  problem: string;
  cure: string;
  /** The dependency that does not build, or that the registry does not have. */
  dependency?: string | undefined;
  /** The versions of another date would fail in the same way. */
  isLasting: boolean;
  /** What the dependency's build needs of the system, such as a header. */
  lacking?: string;
}

const NAME = String.raw`((?:@[\w.-]+\/)?\w[\w.-]*)`;
const naming = (...patterns: string[]) => patterns.map((pattern) => new RegExp(pattern.replace("NAME", NAME), "s"));

const NOT_BUILT = naming(
  // uv and pip.
  "Failed to (?:download and )?build [`']NAME",
  "Failed building wheel for NAME",
  "^.*Collecting NAME.*(?:subprocess-exited-with-error|metadata-generation-failed)",
  // npm, and Cargo.
  String.raw`npm (?:error|ERR!) path \S*node_modules/NAME npm (?:error|ERR!) command failed`,
  "failed to run custom build command for `NAME",
);

const NOT_FOUND = naming(
  // uv and pip.
  "Because NAME was not found in the package registry",
  "Because there (?:is no version|are no versions) of NAME",
  "No matching distribution found for NAME",
  // npm, pnpm and Yarn.
  "'NAME@[^']*' (?:is not in|could not be found)",
  "No matching version found for NAME@",
  " NAME is not in the npm registry",
  `Couldn't find (?:package|any versions for) "NAME`,
  " NAME@npm:[^ ]*: (?:Package not found|No candidates found)",
);

/** What a compiler or a build script says that the machine lacks. */
const LACKS = [
  /fatal error: '?([\w/.+-]+\.h(?:pp)?)(?:: No such file|' file not found)/,
  /\b([\w-]+[_-]config)(?::| executable)(?: command)? not found/,
  /Command 'pkg-config --exists ([\w.+-]+)' returned non-zero/,
  /Package '?([\w.+-]+)'?,? (?:was not found in the pkg-config|required by '[^']+', not found)/,
  /cannot find -(l[\w+-]+)/,
  /command '(?:\S*\/)?([\w.+-]+)' failed: No such file/,
  /can't find (Rust) compiler/,
  /not found: (make|g\+\+)/,
];

/** Debian's packages for the commonest of those. */
const SYSTEM_PACKAGES: [RegExp, string][] = [
  [/mysql|mariadb/i, "default-libmysqlclient-dev and pkg-config"],
  [/pg_config|libpq|psycopg/, "libpq-dev"],
  [/curl/, "libcurl4-openssl-dev"],
  [/lber\.h|ldap|sasl/, "libldap2-dev and libsasl2-dev"],
  [/Python\.h/, "python3-dev"],
  [/openssl/, "libssl-dev and pkg-config"],
  [/\b(g?cc|make)\b|[gc]\+\+/, "build-essential"],
];

const REFUSED = /\bE40[13]\b|FETCH_40[13]|40[13] (Unauthorized|Forbidden)|status code:? 40[13]/;
const CONFLICT = anyOf({ uv: /No solution found/, pip: /ResolutionImpossible/, npm: /\bERESOLVE\b/ });
const HOST = [
  /Could(?:n't| not) resolve host(?:name)?:? '?([\w.-]+)/,
  /getaddrinfo \w+ ([\w.-]+)/,
  /(?:request to|for url \(|Failed to fetch:? `?|unable to access '|GET |An index URL \() ?\w+:\/\/(?:\S*@)?([\w.-]+(?::\d+)?)/,
  /connect E[A-Z]+ ([\w.:-]+)/,
];

/** Reads the cause from the output of the install's last command. Undefined if it is none that we know. */
export function causeOfFailedInstall(log: string, ecosystem: string): InstallCause | undefined {
  const output = unwrapped(lastCommandIn(log));
  const ownStep = "set environment.install to a command that installs only what the tests need";
  const limit = /\[(?:it )?ran out of (time|memory)[^\]]*\]$/.exec(output)?.[1];
  if (limit)
    return { problem: `The install ran out of ${limit}.`, cure: `To shorten it, ${ownStep}.`, isLasting: false };

  const host = firstMatch(HOST, output) ?? "A registry";
  if (REFUSED.test(output)) {
    const cure = `Put your login for it into your package manager's settings, and list in ${INSTALL_ENV_VARIABLE} any variable that holds it.`;
    return { problem: `${host} refuses the download.`, cure, isLasting: false };
  }
  if (wasOutageIn(log)) {
    const cure = `Build again when it answers. If you reach it through a proxy, set HTTPS_PROXY. Otherwise ${ownStep}.`;
    return { problem: `${host} cannot be reached.`, cure, isLasting: false };
  }

  const dependency = firstMatch(NOT_BUILT, output);
  const lacking = firstMatch(LACKS, output);
  if (lacking) {
    const known = SYSTEM_PACKAGES.find(([sign]) => sign.test(`${lacking} ${dependency}`))?.[1];
    const wanted = `the system package that has ${lacking}${known ? ` (on Debian, ${known})` : ""}`;
    return {
      problem: `${dependency ?? "A dependency"} does not build, since the system lacks ${lacking}.`,
      cure: `Install ${wanted}, or set environment.image to a container image that has it.`,
      dependency,
      lacking,
      isLasting: true,
    };
  }
  const otherRelease =
    ecosystem === "custom"
      ? "Change environment.install so that it installs only what the tests need."
      : `Set environment.${ecosystem} to a release that the project worked with, or ${ownStep}.`;
  if (dependency) return { problem: `${dependency} does not build.`, cure: otherRelease, dependency, isLasting: false };

  const missing = firstMatch(NOT_FOUND, output);
  if (missing) {
    const cure = `If it is private, name its registry in your package manager's settings. Otherwise ${ownStep}.`;
    return {
      problem: `The registry has no fitting release of ${missing}.`,
      cure,
      dependency: missing,
      isLasting: true,
    };
  }
  if (!CONFLICT.test(output)) return undefined;
  return { problem: "No set of versions meets all the requirements.", cure: otherRelease, isLasting: false };
}

/** The output on one line, without the frames that uv and pip draw around an error. */
function unwrapped(output: string): string {
  return output.replace(/[\s│├╰─▶]+/g, " ").trim();
}

function firstMatch(patterns: RegExp[], text: string): string | undefined {
  return patterns.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
}
