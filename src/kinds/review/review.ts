import { likelyCalls } from "../../agents/ask-once.ts";
import { isCode } from "../../repository/code/normalize.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";
import { promptOf } from "../../settings/prompts.ts";
import type { Kind } from "../kind.ts";
import { checks } from "./audit.ts";
import { hybridReview } from "./baselines/hybrid.ts";
import { loopReview, posted } from "./baselines/others.ts";
import { debateReview, plainReview, refineReview } from "./baselines/prompted.ts";
import { multiReview, prReview } from "./baselines/structured.ts";
import { collect } from "./collect.ts";
import { whyUnconfirmed } from "./confirm.ts";
import { contentOf } from "./content.ts";
import { judgeControls } from "./judging/controls.ts";
import { callsToJudge, chooseJudge, graders } from "./judging/judges.ts";
import { rulings } from "./judging/rulings.ts";
import { CHANGE_METRICS, POINT_METRICS } from "./judging/verdict.ts";
import { Review, ReviewKey } from "./key.ts";
import { patchTask } from "./mining/agent-patches.ts";
import { ReviewCandidate, reviewCandidates } from "./mining/candidates.ts";
import { defectTask } from "./mining/defects/defect-task.ts";
import { regressionStep } from "./mining/defects/regression-step.ts";
import { doubtStep } from "./mining/fixing-commits.ts";
import { callsToRead, pullTask } from "./mining/reviews/pull-task.ts";
import { recoverStep } from "./mining/reviews/recover-step.ts";
import { selectReviews } from "./mining/select.ts";
import { blameStep } from "./mining/trace-fixes.ts";
import { present } from "./present.ts";
import { profile } from "./profile.ts";
import { reviewProspect } from "./prospect.ts";
import { findingText } from "./show.ts";
import { analyse } from "./tables/analyse.ts";
import { replacedStep } from "./twins/earlier-writers.ts";
import { PAIR_METRIC } from "./twins/grade.ts";
import { twinStep } from "./twins/twin-step.ts";

export const baselines = [
  plainReview,
  refineReview,
  prReview,
  multiReview,
  hybridReview,
  debateReview,
  loopReview,
  posted,
];

const isSource = (path: string) => isCode(path) && !isConventionalTest(path);

/** Find what is wrong with a change, and leave a clean one alone, after SWR-Bench. */
export const review: Kind<ReviewCandidate, ReviewKey, Review> = {
  name: "review",
  version: 2,
  metrics: [PAIR_METRIC, ...POINT_METRICS, ...CHANGE_METRICS],
  schemas: { candidate: ReviewCandidate, key: ReviewKey, submission: Review },

  sources: [
    { name: "defects", needs: [] },
    { name: "reviews", needs: ["forge", "model"] },
    { name: "agents", needs: ["attempts"] },
  ],
  scope: "recent",
  steps: [blameStep, doubtStep, replacedStep, twinStep, regressionStep, recoverStep],
  prospect: reviewProspect,
  candidates: reviewCandidates,
  async prove(candidate, tools) {
    if (candidate.from === "defects") return { task: await defectTask(candidate, tools) };
    if (candidate.from === "reviews") return pullTask(candidate, tools);
    return patchTask(candidate, tools);
  },
  isReadByModel: (candidate) =>
    candidate.from === "defects" && candidate.group === "traced" && candidate.defects.length > 0,
  callsToProve(candidate) {
    if (candidate.from === "reviews") return callsToRead(candidate);
    if (candidate.from === "defects" && candidate.classifier) return likelyCalls(1, 6000, 200);
    return undefined;
  },
  select: selectReviews,
  contentOf,
  checks,
  harmlessFlags: ["unpaired", "wide-key", "no-location"],
  whyUnconfirmed,
  extentOf: async ({ key: { paths, lines } }) => ({
    // Source files come first.
    paths: paths.toSorted((a, b) => Number(isSource(b)) - Number(isSource(a))),
    size: lines,
    unit: "line",
  }),

  controls: ({ findings }) => {
    const points = findings.map(({ places: [place], type, summary }) => ({
      ...place,
      type,
      text: `Must fix: ${summary}`,
    }));
    return {
      gold: { review: JSON.stringify({ approve: points.length === 0, findings: points }, null, 2) },
      none: { review: "" },
    };
  },
  get instructions() {
    return {
      inWorkspace: promptOf({ prompts: {} }, "review/workspace").trim(),
      byReply: "You cannot see the repository, only what follows.",
    };
  },

  collect,

  graders,
  judge: chooseJudge,
  modelJudge: { callsFor: callsToJudge, controls: judgeControls },
  analyse,
  profile,
  rulings,
  present,
  differences: [
    "The prompts are repotrial's own, and structured answers are JSON, not YAML.",
    "A missing review is judged as an empty one, and a failed judge is counted as unscored. The paper's code leaves both out.",
    "A judge's reply is asked for again if it cites a point that does not exist, or gives an unknown type.",
    "debate-review has one round of our own design, and loop-review is loop and not SWE-agent.",
    "A diff that does not fit is cut for that review only.",
    "Built tasks are checked by no person, are not sampled by type, and are cleared by a stricter SZZ.",
    "Repaired twins count for nothing, and a point on a problem that only blame gave counts neither way.",
  ],

  presentKey: async ({ findings, doubted = [], repaired, posted: posts }) => ({
    ...Object.fromEntries(findings.map((finding, index) => [`Known problem ${index + 1}`, findingText(finding, true)])),
    "Known problems": findings.length === 0 && !repaired ? "None: the change is clean." : "",
    "The problem that this twin no longer has": repaired ? findingText(repaired, true) : "",
    "Problems that only blame points at": doubted.map((finding) => findingText(finding, false)).join("\n\n"),
    "Bots that posted on it": Object.keys(posts).join(", "),
  }),
  presentSubmission: async ({ review: text }) => text ?? "",
};
