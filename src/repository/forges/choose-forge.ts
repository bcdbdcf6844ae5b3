import { UserError } from "../../domain/errors.ts";
import type { ForgeSettings } from "../../settings/settings.ts";
import type { Forge } from "./forge.ts";
import type { ForgeToken } from "./transport.ts";

export interface ChosenForge {
  forge: Forge;
  server: URL;
  project: string;
  token: ForgeToken;
  /** The user asked for it, so the command fails without it. */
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
  const unavailable = (problem: string, next: string) => {
    if (isWanted) throw new UserError("no-forge", problem, next);
    return undefined;
  };
  if (settings.type === "none")
    return unavailable("This needs a forge, and forge.type is none.", "Leave out --forge none.");

  const server = settings.url ? new URL(settings.url) : serverOf(remote);
  const forge = forges.find((candidate) =>
    settings.type === "auto"
      ? server && (candidate.home === server.host || isListed(candidate, server))
      : candidate.name === settings.type,
  );
  if (!forge) {
    const problem = server
      ? `It is not known whether ${server.host} is GitHub or GitLab.`
      : "The repository has no remote on a forge.";
    return unavailable(
      problem,
      "Give --forge github or --forge gitlab. forge.url and forge.project say where, if the remote does not.",
    );
  }
  const address = server ?? listedServers(forge)[0] ?? new URL(`https://${forge.home}`);
  const project = settings.project ?? name;
  if (!project.includes("/"))
    return unavailable(`The name of "${name}" on ${address.host} is not known.`, "Set forge.project to owner/name.");
  const isChosen = (isNamed && isTrusted) || isListed(forge, address);
  if (!isChosen && address.origin !== `https://${forge.home}`) {
    const next = `A token goes there only if you name it yourself: add --forge-url ${address.origin}, or set ${forge.hostVariables[0]}.`;
    return unavailable(`A settings file that was found, and not given, names the forge ${address.host}.`, next);
  }
  const token = await forge.token(address.host, isChosen);
  if (!token) return unavailable(`There is no token for ${address.host}.`, forge.help);
  if (!/^[!-~]+$/.test(token.value)) return unavailable(`${token.from} does not hold a token.`, forge.help);
  return { forge, server: address, project, token, isWanted };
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
