import { UserError } from "../../domain/errors.ts";
import type { ForgeSettings } from "../../settings/settings.ts";
import type { Forge } from "./forge.ts";
import type { ForgeToken } from "./transport.ts";

export interface ChosenForge {
  forge: Forge;
  server: URL;
  project: string;
  token: ForgeToken;
  /** The user asked for it, so there is no going on without it. */
  isWanted: boolean;
}

/**
 * The forge that the settings name, or that the remote is on. Unless it is wanted, it is used only if there is a token.
 * A token goes only to a forge's own host, or to one that the user named. Settings that came with a repository
 * are not `isTrusted` to name one.
 */
export async function chooseForge(
  forges: Forge[],
  settings: ForgeSettings,
  { name, remote = "" }: { name: string; remote?: string | undefined },
  { isNeeded = false, isTrusted = true },
): Promise<ChosenForge | undefined> {
  const isNamed = settings.url !== undefined || settings.type !== "auto";
  const isWanted = isNeeded || (isNamed && settings.type !== "none");
  const without = (problem: string, next: string) => {
    if (isWanted) throw new UserError("no-forge", problem, next);
    return undefined;
  };
  if (settings.type === "none")
    return without("This needs a forge, and forge.type is none.", "Leave out --forge none.");

  const server = settings.url ? new URL(settings.url) : serverOf(remote);
  const forge = forges.find((one) =>
    settings.type === "auto"
      ? server && (one.home === server.host || isListed(one, server))
      : one.name === settings.type,
  );
  if (!forge) {
    const problem = server
      ? `It is not known whether ${server.host} is GitHub or GitLab.`
      : "The repository has no remote on a forge.";
    return without(
      problem,
      "Give --forge github or --forge gitlab. forge.url and forge.project say where, if the remote does not.",
    );
  }
  const at = server ?? listedServers(forge)[0] ?? new URL(`https://${forge.home}`);
  const project = settings.project ?? name;
  if (!project.includes("/"))
    return without(`The name of "${name}" on ${at.host} is not known.`, "Set forge.project to owner/name.");
  const isChosen = (isNamed && isTrusted) || isListed(forge, at);
  if (!isChosen && at.origin !== `https://${forge.home}`) {
    const next = `A token goes there only if you name it yourself: add --forge-url ${at.origin}, or set ${forge.hostVariables[0]}.`;
    return without(`A settings file that was found, and not given, names the forge ${at.host}.`, next);
  }
  const token = await forge.token(at.host, isChosen);
  if (!token) return without(`There is no token for ${at.host}.`, forge.help);
  if (!/^[!-~]+$/.test(token.value)) return without(`${token.from} does not hold a token.`, forge.help);
  return { forge, server: at, project, token, isWanted };
}

/** The servers that the user's variables say the forge is on, and so that its token is for. */
function listedServers({ hostVariables }: Forge): URL[] {
  return hostVariables.flatMap((variable) => serverOf(process.env[variable] ?? "") ?? []);
}

function isListed(forge: Forge, server: URL): boolean {
  return listedServers(forge).some(({ host }) => host === server.host);
}

/** The web address for a git URL or a bare host. */
function serverOf(remote: string): URL | undefined {
  const [, web, host] = /^(https?:\/\/[^/]+)|^(?:(?:ssh|git):\/\/)?(?:[^@/]+@)?([\w.-]+)(?::|\/|$)/.exec(remote) ?? [];
  const address = web ?? `https://${host?.replace(/^(ssh|altssh)\./, "")}`;
  return (web || host) && URL.canParse(address) ? new URL(address) : undefined;
}
