import { pathsIn } from "../../common/folders.ts";
import { hashData } from "../../common/hash.ts";
import { type InstallPlan, type PlanRequest, undated } from "../ecosystems/ecosystem.ts";
import type { InstallOrigin } from "../environments/environments.ts";
import { causeOfFailedInstall } from "../installs/install-causes.ts";
import { wasOutageIn } from "../installs/install-log.ts";
import type { TouchedProject } from "./inspect-change.ts";
import type { ValidationContext } from "./validation-context.ts";

/** One way to install the project, which the search may try. */
export interface InstallCandidate {
  plan: InstallPlan;
  origin: InstallOrigin;
  /**
   * `own` is planned for the change itself, and `remedy` from the errors of an `own` candidate or of another remedy.
   */
  source: "neighbour" | "own" | "remedy";
  /** How many dependencies it leaves out. */
  omissions: number;
}

/** No further remedies are planned once there have been this many. */
const MOST_REMEDIES = 4;
const MOST_OMISSIONS = 6;

/**
 * The installs that one environment search has yet to try. Installing costs far more than testing, so a neighbour's
 * comes first. The change's own plans follow, each with the remedies for its errors right after it. Those that leave
 * out a dependency come last, since another plan may be able to install it, unless the machine lacks a library for it
 * or cannot reach it.
 */
export class InstallQueue {
  private remedyCount = 0;

  private constructor(
    private readonly search: ValidationContext,
    private readonly project: TouchedProject,
    private readonly request: PlanRequest,
    private candidates: InstallCandidate[],
    /** Equal for two searches whose own plans differ only by their dates. */
    readonly key: string,
  ) {}

  static async open(search: ValidationContext, project: TouchedProject, request: PlanRequest): Promise<InstallQueue> {
    const { ecosystem, root } = project;
    const { change, base, settings } = search.candidate;
    const plans = await ecosystem.plans(request);
    const origin = { commit: change, base, root };
    const own = plans.map((plan): InstallCandidate => ({ plan, origin, source: "own", omissions: 0 }));
    const neighbours = await neighbourCandidates(search, project, request, plans[0]);
    const key = hashData([ecosystem.name, root, plans.map(undated), settings]);
    return new InstallQueue(search, project, request, [...neighbours, ...own], key);
  }

  next(): InstallCandidate | undefined {
    return this.candidates.shift();
  }

  keepOnly(isWanted: (candidate: InstallCandidate) => boolean): void {
    this.candidates = this.candidates.filter(isWanted);
  }

  /** Plans remedies for the errors that a candidate's install or its tests printed. */
  async addRemedies(candidate: InstallCandidate, errorLog: string): Promise<void> {
    if (!errorLog || this.remedyCount >= MOST_REMEDIES) return;
    const plans = (await this.project.ecosystem.remedies?.(candidate.plan, errorLog, this.request)) ?? [];
    this.remedyCount += plans.length;
    this.candidates.unshift(...plans.map((plan): InstallCandidate => ({ ...candidate, plan, source: "remedy" })));
  }

  /** Plans a failed install again, without the dependency that failed. */
  async addOmission(candidate: InstallCandidate, installLog: string): Promise<void> {
    if (candidate.omissions >= MOST_OMISSIONS || candidate.plan.lastResort) return;
    const tree = (await this.search.repository.tree(candidate.origin.commit)).within(this.project.root);
    const plan = await this.project.ecosystem.withoutFailed?.(candidate.plan, installLog, tree);
    if (!plan) return;
    const next = { ...candidate, plan, omissions: candidate.omissions + 1 };
    const { lacking } = causeOfFailedInstall(installLog, this.project.ecosystem.name) ?? {};
    const isMachineAtFault = lacking !== undefined || wasOutageIn(installLog);
    if (candidate.omissions > 0 || isMachineAtFault) this.candidates.unshift(next);
    else this.candidates.push(next);
  }
}

async function neighbourCandidates(
  { candidate: { neighbour }, repository }: ValidationContext,
  { ecosystem, root }: TouchedProject,
  request: PlanRequest,
  ownPlan: InstallPlan | undefined,
): Promise<InstallCandidate[]> {
  if (!ecosystem.admits) return [];
  const treeOf = async (commit: string) => (await repository.tree(commit)).within(root);
  const trees = { tree: await treeOf(neighbour.change), base: await treeOf(neighbour.base) };
  if (request.folders.some((folder) => pathsIn(folder, trees.tree.paths).length === 0)) return [];
  const [plan] = await ecosystem.plans({ ...request, ...trees, date: neighbour.date });
  if (!plan || hashData(plan) === hashData(ownPlan)) return [];
  return [{ plan, origin: { commit: neighbour.change, root }, source: "neighbour", omissions: 0 }];
}
