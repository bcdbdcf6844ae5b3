import { groupBy } from "../../common/memo.ts";
import type { Change } from "../../domain/change.ts";
import { pullRequestNumber } from "./merges.ts";

const BLAME =
  /(?:^Fixes: (?=[0-9a-f]{7})|\b(?:reverts?|(?:introduced|regress(?:ion|ed)|caused|broken?|bisected) (?:in|by|from|since|to|with)):? (?:commit |PR |pull request )?)`?(?:([0-9a-f]{7,64})\b|(?:[\w.-]+\/[\w.-]+)?[#!](\d+))/gim;

/** Gives the earlier changes that a change's messages say it reverts, or say that its defect came from. */
export function culpritsNamed(
  changes: Change[],
  numberOf: (commit: string) => number | undefined,
): (change: Change) => Change[] {
  const byStart = groupBy(
    changes.flatMap((change) => change.commits.map((commit) => ({ commit, change }))),
    ({ commit }) => commit.slice(0, 7),
  );
  const byNumber = new Map(
    changes.map((change) => [numberOf(change.commit) ?? pullRequestNumber(change.messages[0] ?? ""), change]),
  );
  return (change) =>
    [...change.messages.join("\n").matchAll(BLAME)]
      .flatMap(
        ([, hash, number]) =>
          (hash
            ? byStart.get(hash.slice(0, 7))?.find(({ commit }) => commit.startsWith(hash))?.change
            : byNumber.get(Number(number))) ?? [],
      )
      .filter((named) => named !== change);
}
