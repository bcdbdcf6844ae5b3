import { memo } from "../../common/memo.ts";
import type { Install } from "../../domain/environment.ts";
import type { Fault } from "../../domain/errors.ts";
import { FAR_APART_MS } from "../ecosystems/ecosystem.ts";
import { Drop } from "./drop.ts";

/** An environment search that tried every install plan, and found none that works. */
export interface Loss {
  change: string;
  date: string;
  drop: Drop;
  /** The best of the installs in which its tests ran. */
  install: Install;
  /** What the tests lacked under every plan, such as a server or a module. */
  lacks: string[];
  /** No test of the whole suite passes without a dependency that cannot be installed. */
  isHopeless: boolean;
  failedInstalls: Fault[];
}

/** Remembers a repository's lost environment searches, so that later ones with the same install plans can end early. */
export class KnownLosses {
  private readonly losses = new Map<string, Loss[]>();

  add(plans: string, loss: Loss): void {
    memo(this.losses, plans, () => []).push(loss);
  }

  /** Throws an earlier search's `Drop` again, if it showed that no test can pass under these plans. */
  refuseHopeless(plans: string, date: string): void {
    const loss = this.near(plans, date).find(({ isHopeless }) => isHopeless);
    if (!loss) return;
    const { reason, message, cure, log } = loss.drop;
    const heading = `It has the same manifests as ${loss.change.slice(0, 10)}, whose log this is.`;
    throw new Drop(reason, message, { log: `${heading}\n${log}`, cure });
  }

  /** The install of the latest loss that can end another search. */
  installToTry(plans: string, date: string): Install | undefined {
    return this.near(plans, date).findLast(({ lacks }) => lacks.length > 0)?.install;
  }

  /** A loss that showed no plan to remedy any of these lacks. */
  withLacks(plans: string, date: string, lacks: (string | undefined)[]): Loss | undefined {
    if (lacks.length === 0) return undefined;
    return this.near(plans, date).find((loss) => lacks.every((lack) => lack && loss.lacks.includes(lack)));
  }

  private near(plans: string, date: string): Loss[] {
    const isNear = (loss: Loss) => Math.abs(Date.parse(loss.date) - Date.parse(date)) < FAR_APART_MS;
    return (this.losses.get(plans) ?? []).filter(isNear);
  }
}
