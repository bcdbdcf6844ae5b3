import { causeOfFailedInstall } from "../../installs/install-causes.ts";
import { lastCommandIn, wasOutageIn } from "../../installs/install-log.ts";
import type { InstallPlan, PlanRequest } from "../ecosystem.ts";
import { earlierDate, isAddressIn, namedInRepository, omitting } from "../remedies.ts";
import { PythonPlan } from "./install.ts";
import { nameOrAddress, normalName, requiredName } from "./requirement.ts";

/**
 * The distributions of modules that tests often use without declaring them, or that have another name than the module.
 */
const DISTRIBUTIONS: Record<string, string> = {
  attr: "attrs",
  bs4: "beautifulsoup4",
  cv2: "opencv-python-headless",
  dateutil: "python-dateutil",
  dotenv: "python-dotenv",
  jwt: "pyjwt",
  OpenSSL: "pyopenssl",
  PIL: "pillow",
  pkg_resources: "setuptools<81",
  sklearn: "scikit-learn",
  yaml: "pyyaml",
  psycopg2: "psycopg2-binary",
  distutils: "setuptools",
  ...Object.fromEntries(
    "ddt freezegun hypothesis mock nose parameterized pytz responses setuptools six typing_extensions"
      .split(" ")
      .map((name) => [name, name]),
  ),
};

/** What shows that one of pytest's plugins is missing. */
const PLUGINS: [RegExp, string][] = [
  [/fixture 'mocker' not found/, "pytest-mock"],
  [/fixture 'benchmark' not found/, "pytest-benchmark"],
  [/fixture 'subtests' not found/, "pytest-subtests"],
  [/fixture 'requests_mock' not found/, "requests-mock"],
  [/fixture 'httpbin\w*' not found/, "pytest-httpbin"],
  [/async def functions are not natively supported|'asyncio' not found in `markers`/, "pytest-asyncio"],
];

const INCOMPATIBLE_DEPENDENCY = /cannot import name|module '[\w.]+' has no attribute|\w*Deprecat\w*Warning: /;

export async function remedies(
  { toolchain, details }: InstallPlan,
  output: string,
  { tree, date }: PlanRequest,
): Promise<InstallPlan[]> {
  const plan = PythonPlan.parse(details);
  if (plan.command) return [];
  const modules = [...new Set([...output.matchAll(/No module named '(\w+)/g)].map(([, name = ""]) => name))];
  const isOwn = (name: string) => tree.paths.some((path) => `/${path}`.replace(/\.py$/, "/").includes(`/${name}/`));
  const foreign = modules.filter((name) => !isOwn(name));
  const unknown = foreign.filter((name) => !Object.hasOwn(DISTRIBUTIONS, name) && !name.startsWith("_"));
  const missing = [
    ...foreign.flatMap((name) => (Object.hasOwn(DISTRIBUTIONS, name) ? (DISTRIBUTIONS[name] as string) : [])),
    ...(await namedInRepository(tree, unknown.map(normalName))),
    ...PLUGINS.flatMap(([sign, plugin]) => (sign.test(output) ? plugin : [])),
  ];
  const required = new Set(plan.requirements.map(requiredName));
  const added = missing.filter((line) => !required.has(requiredName(line)));
  if (added.length > 0) return [{ toolchain, details: { ...details, requirements: [...plan.requirements, ...added] } }];

  const asOf = INCOMPATIBLE_DEPENDENCY.test(output) && earlierDate(plan.asOf, date);
  return asOf ? [{ toolchain, details: { ...details, asOf } }] : [];
}

/** Where uv and pip name a distribution that comes from an address of its own. */
const WITH_ADDRESS = /(?:Failed to download(?: and build)?\s+`|Collecting )([\w.-]+)\s*@/g;

export async function withoutFailed(failed: InstallPlan, log: string): Promise<InstallPlan | undefined> {
  const plan = PythonPlan.parse(failed.details);
  if (plan.command) return undefined;
  // A registry that is down is no reason to do without one of its packages.
  const name = wasOutageIn(log)
    ? unfetched(plan.requirements, lastCommandIn(log))
    : causeOfFailedInstall(log, "python")?.dependency;
  return omitting(failed, name ? [nameOrAddress(name)] : []);
}

/** The requirement whose own address could not be reached. pip goes through them in order, and stops at that one. */
function unfetched(requirements: string[], output: string): string | undefined {
  const fromLast = output.slice(Math.max(0, output.lastIndexOf("Collecting ")));
  const named = [...fromLast.matchAll(WITH_ADDRESS)].at(-1)?.[1];
  return named ?? requirements.find((line) => isAddressIn(fromLast, /\S*:\/\/\S+/.exec(line)?.[0] ?? ""));
}
