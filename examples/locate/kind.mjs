// A fourth kind of task: given what a past change set out to do, name the files that it had to touch.
import { share } from "repotrial";
import { z } from "zod";

const Files = z.object({ files: z.array(z.string()) });
const Candidate = z.object({
  id: z.string(),
  change: z.string(),
  base: z.string(),
  date: z.string(),
  subject: z.string(),
  paths: z.array(z.string()),
});
const ASK = "Name the files that must change for this, one path on each line and nothing else.";

/** @typedef {z.infer<typeof Files>} Files */
/** @type {import("repotrial").Kind<z.infer<typeof Candidate>, Files, Files>} */
export const locate = {
  name: "locate",
  version: 1,
  schemas: { candidate: Candidate, key: Files, submission: Files },
  metrics: [share("precision", ["found"], ["found", "spurious"]), share("recall", ["found"], ["found", "missed"])].map(
    // One task has several files, so the intervals must resample whole tasks.
    (metric) => ({ ...metric, isClustered: true }),
  ),
  instructions: { inWorkspace: `${ASK} Edit nothing.`, byReply: ASK },
  isReadOnly: true,

  async candidates({ history, since }) {
    return history.changes.toReversed().flatMap(({ commit, base, date, messages, paths }) => {
      const subject = messages[0]?.split("\n")[0] ?? "";
      return base && Date.parse(date) >= since
        ? { id: commit.slice(0, 10), change: commit, base, date, subject, paths }
        : [];
    });
  },

  async prove({ id, change, base, date, subject, paths }, { repository }) {
    const tree = await repository.tree(base);
    const files = paths.filter((path) => tree.has(path));
    if (files.length === 0) {
      const why = { reason: "only-new-files", message: "It touches no file that was there to find." };
      return { dropped: { change, subject, ...why, cause: "change", retry: false, log: null } };
    }
    const task = { id, change, base, date, brief: { prompt: subject }, key: { files } };
    return { task: { ...task, grader: "paths", environment: null, tags: [], flags: [] } };
  },

  select: (tasks) => ({ tasks, dropped: [] }),
  controls: (key) => ({ gold: key, none: { files: [] } }),
  collect: async ({ reply }) => ({ files: [...new Set(reply.split("\n").flatMap((line) => line.trim() || []))] }),

  graders: [
    {
      name: "paths",
      version: 1,
      async grade({ key }, { files }) {
        /** @param {string} path */
        const resultOf = (path) => {
          if (!files.includes(path)) return "missed";
          return key.files.includes(path) ? "met" : "spurious";
        };
        /** @type {import("repotrial").Check[]} */
        const checks = [...new Set([...key.files, ...files])].map((label) => ({
          label,
          result: resultOf(label),
          reason: "",
        }));
        const found = checks.filter(({ result }) => result === "met").length;
        const counts = { found, missed: key.files.length - found, spurious: files.length - found };
        const reason = found === checks.length ? "exact" : "inexact";
        return { grader: "paths", score: found / checks.length, reason, counts, checks, notes: [], log: null };
      },
    },
  ],

  presentKey: async ({ files }) => ({ "The files that changed": files.join("\n") }),
  presentSubmission: async ({ files }) => files.join("\n"),
};
