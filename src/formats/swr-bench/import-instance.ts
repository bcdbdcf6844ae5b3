import { textAt } from "../../common/json.ts";
import type { Blobs } from "../../domain/blobs.ts";
import type { Proved } from "../../kinds/kind.ts";
import type { Finding, ReviewKey } from "../../kinds/review/key.ts";
import { briefTemplate, makeTask, type ReviewDraft } from "../../kinds/review/mining/make-task.ts";
import { postedOn } from "../../kinds/review/mining/posted.ts";
import { discussionOf } from "../../kinds/review/mining/pull-text.ts";
import { typeCode } from "../../kinds/review/types.ts";
import { withoutBotText } from "../../repository/forges/bots.ts";
import type { Protocol } from "../../settings/protocol.ts";
import type { Importer } from "../importer.ts";
import { checkRow } from "../json-rows.ts";
import { Instance, type InstanceChange, type InstanceCommit, SWR_BENCH } from "./instance.ts";
import { locateChange } from "./locate-change.ts";
import { pullIn } from "./timeline.ts";

export const swrBenchImporter: Importer = {
  official: [
    {
      url: "https://raw.githubusercontent.com/ZZR0/SWRench/67ae1d4395ac05f800d62b0e13678eadeb9fa5c7/data/swr_datasets_d5c5.jsonl",
      bytes: 84_826_523,
      sha256: "7048e7a92ea9f7a1e6812646694a040582448cc1dd9d515264a4b55071aff95d",
    },
  ],
  identifyingFields: ["pr_commits", "change_introduced", "pr_title"],
  open: (file, context) => (row) => ({
    id: textAt(row.value, "instance_id").trim(),
    async read() {
      const instance = checkRow(Instance, row, file, context.complaint);
      const task = await importInstance(instance, row.text, context.blobs, context.method);
      return { repository: instance.repo, task };
    },
  }),
};

async function importInstance(
  instance: Instance,
  text: string,
  blobs: Blobs,
  method: Protocol,
): Promise<Proved<ReviewKey>> {
  const { pr_commits: commits, repotrial: extension } = instance;
  const first = commits[0] as InstanceCommit;
  const last = commits.at(-1) as InstanceCommit;
  const pull = pullIn(instance, method.settings.forge.bots);
  const shared = {
    id: instance.instance_id,
    change: last.sha,
    base: instance.base_commit,
    date: instance.created_at,
    subject: instance.pr_title,
    template: briefTemplate(method),
    record: { format: SWR_BENCH, text },
    discussion: discussionOf(pull),
  };
  if (extension) {
    const { patch, change, doubted, partnerOf } = extension;
    const proposed = patch === undefined ? { head: change } : { patch: await blobs.put(patch) };
    const ofDefects = doubted ? { doubted } : {};
    const links = partnerOf ? { partnerOf } : {};
    return makeTask({ ...shared, ...extension, proposed, ofDefects, links }, blobs);
  }

  const located = instance.changes.map((change) => locateChange(change, commits));
  const findings = instance.changes.map((change, index) => findingOf(change, located[index]?.places ?? []));
  const flags: string[] = [];
  if (located.some(({ isWide }) => isWide)) flags.push("wide-key");
  if (located.some(({ places }) => places.length === 0)) flags.push("no-location");
  const next = pull.commits.find(({ id, at }) => at > shared.date && !commits.some(({ sha }) => sha === id));
  const draft: ReviewDraft = {
    ...shared,
    source: "swr-bench",
    findings,
    proposal: {
      title: instance.pr_title,
      description: withoutBotText(instance.pr_statement),
      commits: commits.map((commit) => ({ message: commit.message, diff: diffOf(commit) })),
      diff: null,
    },
    // `base_commit` is often later than where the branch forked.
    proposed: { head: last.sha, first: first.sha },
    flags,
    posted: postedOn(pull, { commit: last.sha, from: shared.date, until: next?.at ?? "9999" }),
  };
  return makeTask(draft, blobs);
}

function findingOf(change: InstanceChange, places: Finding["places"]): Finding {
  const { change_introducing: origin, change_discussion: discussion, change_resolve_info: resolution } = change;
  return {
    summary: discussion.discussion_summary,
    type: typeCode(change.change_type),
    places,
    snippet: origin?.code_snippet ?? "",
    commit: origin?.commit_sha ?? "",
    raised: { at: discussion.first_mention_timestamp, comment: discussion.original_reviewer_comment },
    mended: resolution
      ? {
          commit: resolution.commit_sha,
          snippet: resolution.code_snippet,
          explanation: resolution.resolution_explanation,
        }
      : null,
  };
}

function diffOf({ diff }: InstanceCommit): string {
  const section = ({ file, patch }: InstanceCommit["diff"][number]) => {
    const quoted = (path: string) => (/["\\\n\t]/.test(path) ? JSON.stringify(path) : path);
    const before = quoted(`a/${file}`);
    const after = quoted(`b/${file}`);
    return `diff --git ${before} ${after}\n--- ${before}\n+++ ${after}\n${patch.replace(/\n$/, "")}\n`;
  };
  return diff.map(section).join("");
}
