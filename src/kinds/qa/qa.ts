import { withoutThinking } from "../../common/without-thinking.ts";
import type { Kind, Proved } from "../kind.ts";
import { stoppedEarly } from "../stopped-early.ts";
import { checks } from "./audit.ts";
import { callsToMake, QaCandidate, qaCandidates } from "./candidates.ts";
import { touchedStep } from "./computed/touched-step.ts";
import { citationsIn } from "./judging/citations.ts";
import { judgeControls } from "./judging/controls.ts";
import { callsToJudge, chooseJudge, graders, METRICS } from "./judging/judges.ts";
import { rulings } from "./judging/rulings.ts";
import { Answer, QaKey } from "./key.ts";
import { missingCategories } from "./missing-categories.ts";
import { numbered } from "./numbered.ts";
import { traceStep } from "./observed/trace-step.ts";
import { present } from "./present.ts";
import { profile } from "./profile.ts";
import { qaProspect } from "./prospect.ts";
import { asBuiltElsewhere, contentOf } from "./question.ts";
import { analyse } from "./tables.ts";
import { extractStep, proposeStep } from "./written/issue-questions.ts";
import { writeStep } from "./written/write-step.ts";

const LONGEST_ANSWER = 200_000;

/** Answer a question about the repository, after SWE-QA. */
export const qa: Kind<QaCandidate, QaKey, Answer> = {
  name: "qa",
  version: 3,
  metrics: METRICS,
  schemas: { candidate: QaCandidate, key: QaKey, submission: Answer },

  scope: "head",
  prospect: qaProspect,
  // Scores on these sources mean different things, so only one of them is ever the default.
  sources: [
    { name: "computed", needs: [], isDefault: ({ model, settings }) => !settings.qa.questions && !model },
    { name: "model", needs: ["model"], isDefault: ({ model, settings }) => !settings.qa.questions && Boolean(model) },
    { name: "own", needs: [], isDefault: ({ settings }) => Boolean(settings.qa.questions) },
  ],
  steps: [touchedStep, traceStep, writeStep, extractStep, proposeStep],
  candidates: qaCandidates,
  prove: async ({ task }) => ({ task: task as Proved<QaKey> }),
  callsToProve: callsToMake,
  select: (tasks) => ({ tasks, dropped: [] }),
  contentOf,
  asBuiltElsewhere,
  checks,
  // Only a question of the user's own is kept with this flag.
  harmlessFlags: ["needs-no-code"],
  extentOf: async ({ key: { needs, answer } }) => {
    const citedPaths = new Set(citationsIn(answer).map(({ path }) => path));
    const paths = needs?.files ?? [...citedPaths];
    return { paths, size: paths.length, unit: "file" };
  },

  controls: ({ answer }) => ({ gold: { answer }, none: { answer: "" } }),
  isReadOnly: true,
  instructions: {
    inWorkspace:
      "The repository is in the current folder, which is read-only. Study it as far as the question needs. Your last message is your answer, and all that is read.",
    byReply: "You cannot see the repository. Answer from what you know of it.",
  },
  async collect({ reply, ending }) {
    const answer = withoutThinking(reply).trim().slice(-LONGEST_ANSWER).toWellFormed();
    const hasFailed = answer !== "" && stoppedEarly(ending);
    return { answer, ...(hasFailed && { hasFailed }) };
  },

  graders,
  judge: chooseJudge,
  modelJudge: { callsFor: callsToJudge, controls: judgeControls, isNeededFor: ({ exact }) => !exact },
  analyse,
  gapsIn: missingCategories,
  profile,
  rulings,
  present,
  differences: [
    "The prompts are repotrial's own, and every agent gets the same instruction on length.",
    "Without --embedder the RAG baselines search by terms. The paper embeds with voyage-code-3, and gives a class only its docstring.",
    "The paper's windows are not published: 500 lines with 100 in common is a guess.",
    "Each answer is judged by itself, and a dimension is the median of the votes.",
    "An empty answer gets 5 points, and a failed judge is counted as unscored. The paper's code leaves both out.",
    "loop is not the paper's agent, and no agent is held to its 10 steps unless --max-steps says so.",
  ],

  presentKey: async ({ answer, facts, needs }) => ({
    Reference: answer,
    Facts: numbered(facts),
    Needs: needsText(needs),
  }),
  presentSubmission: async ({ answer }) => answer,
};

/** Lists the code that an answer needs: its functions if they are known, and otherwise its files. */
function needsText(needs: QaKey["needs"]): string {
  if (!needs) return "";
  const places = needs.functions.length > 0 ? needs.functions : needs.files;
  return `${places.join("\n")}\nFiles: ${needs.files.length}. Depth: ${needs.depth}.`;
}
