import { groupBy } from "../../common/grouping.ts";
import type { Change } from "../../domain/change.ts";
import { pullRequestNumber } from "./merges.ts";

const FIXES_TRAILER = /^Fixes: (?=[0-9a-f]{7})/.source;
const CAUSED_BY = "(?:introduced|regress(?:ion|ed)|caused|broken?|bisected) (?:in|by|from|since|to|with)";
const BLAMING_WORDS = `\\b(?:reverts?|${CAUSED_BY}):? (?:commit |PR |pull request )?`;
const HASH_OR_NUMBER = /`?(?:([0-9a-f]{7,64})\b|(?:[\w.-]+\/[\w.-]+)?[#!](\d+))/.source;
const BLAME = new RegExp(`(?:${FIXES_TRAILER}|${BLAMING_WORDS})${HASH_OR_NUMBER}`, "gim");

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
  const byHash = (hash: string) => byStart.get(hash.slice(0, 7))?.find(({ commit }) => commit.startsWith(hash))?.change;
  return (change) =>
    [...change.messages.join("\n").matchAll(BLAME)].flatMap(([, hash, number]) => {
      const culprit = hash ? byHash(hash) : byNumber.get(Number(number));
      return culprit && culprit !== change ? culprit : [];
    });
}
