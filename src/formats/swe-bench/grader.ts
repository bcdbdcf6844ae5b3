import { parseJson, textAt } from "../../common/json.ts";
import { firstLine } from "../../common/lines.ts";
import { listSome } from "../../common/words.ts";
import { IMAGE } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import { logShowsMachineTrouble } from "../../execution/runners/machine-trouble.ts";
import type { FixKey, FixSubmission } from "../../kinds/fix/key.ts";
import { secondRunNote } from "../../kinds/fix/second-run.ts";
import type { Grader, Proved, Tools } from "../../kinds/kind.ts";
import { repairPatch } from "../../repository/patches/repair-patch.ts";
import { withTestsRestored } from "./hidden-tests.ts";
import { OFFICIAL, OfficialKey } from "./key.ts";
import { failureHintIn } from "./logs/failure-hints.ts";
import { parserNamed } from "./logs/parsers.ts";
import { needsRepository, withCommand, withoutFailingTests } from "./prepare.ts";
import { buildEnvironment } from "./running/build-environment.ts";
import { requireCheckout, runInImage } from "./running/run-in-image.ts";
import { runInWorkspace, scriptOf } from "./running/run-script.ts";
import { marksIn, withoutTestSupportEdits } from "./test-support-edits.ts";
import { gradeOf, leniencyIn, notRun, type OfficialVerdict, type Stricter, verdictOn } from "./verdict.ts";

type OfficialTask = Proved<OfficialKey>;

/** Grades an imported task by its set's own rules. */
export const officialGrader: Grader<FixKey, FixSubmission> = {
  name: OFFICIAL,
  version: 4,
  runsTests: true,
  hasImage: ({ key }) => OfficialKey.parse(key).image !== null,
  needsRepository: ({ key }) => needsRepository(OfficialKey.parse(key)),

  async prepare(original, tools, settings) {
    const ready = { seconds: settings.official.timeoutSeconds, excused: null };
    const task = await withCommand({ ...original, key: { ...OfficialKey.parse(original.key), ready } }, tools);
    parserNamed(task.key.parser);
    await scriptOf(task.key, tools);
    const { image, workdir, patch } = task.key;
    if (image && tools.testbed.hasImages) {
      const recipe = { ecosystem: IMAGE, commit: task.base, toolchain: image, packages: [], details: { workdir } };
      const inImage = { ...task, environment: { recipe, build: null, variables: {} } };
      // The verdicts of a script that came with its row stand. One that we wrote is only our reading of the row.
      if (textAt(parseJson(`${await tools.blobs.get(task.key.row)}`), "eval_script"))
        return { task: inImage, isProved: false };
      const outcome = await runPatch(inImage, await tools.blobs.get(patch), tools);
      if ("verdict" in outcome && outcome.verdict.isResolved)
        return { task: await withoutFailingTests(inImage, tools), isProved: true };
      throw new Fault("set-aside", "The real fix does not resolve it in its image.", {
        log: "log" in outcome ? outcome.log : outcome.refusal,
        retry: false,
      });
    }
    const { environment, excused } = await buildEnvironment(task, tools, settings.environment);
    const built = { ...task, environment, key: { ...task.key, ready: { ...ready, excused } } };
    return { task: await withoutFailingTests(built, tools), isProved: true };
  },

  async grade(original, submission, tools) {
    const task = { ...original, key: OfficialKey.parse(original.key) };
    const { key } = task;
    const { blobs } = tools;
    let patch = submission.patch ? await blobs.get(submission.patch) : Buffer.alloc(0);
    if (`${patch}`.trim() === "") return notRun(key, "empty-patch", "It is empty.");
    const notes: string[] = [];
    let outcome = await runPatch(task, patch, tools);
    const unwrapped = "refusal" in outcome && withoutFence(patch);
    if (unwrapped) {
      patch = unwrapped;
      outcome = await runPatch(task, patch, tools);
      notes.push("Took the patch out of its fence.");
    }
    if ("refusal" in outcome) {
      if (isInImage(task)) await requireCheckout(key, tools);
      const grade = notRun(key, "patch-did-not-apply", firstLine(outcome.refusal), await blobs.put(outcome.refusal));
      const stricter = await verdictIfRepaired(task, patch, tools);
      return stricter
        ? { ...grade, details: { stricter }, notes: [`Our own rules would resolve it: ${stricter.why}.`] }
        : grade;
    }
    if (brokeDown(outcome)) await requireGold(task, patch, outcome, tools);
    // A stall or a kill, or a flaky pass-to-pass test in an environment of ours, is not the patch's fault.
    const onlyPassToPassFail =
      key.ready?.excused && !outcome.verdict.invalid && outcome.verdict.failToPass.failure.length === 0;
    if (!outcome.verdict.isResolved && (onlyPassToPassFail || logShowsMachineTrouble(outcome.log))) {
      // It must pass twice in a row, so that luck gains little.
      const second = await runPatch(task, patch, tools);
      const third = "verdict" in second && second.verdict.isResolved ? await runPatch(task, patch, tools) : second;
      if ("verdict" in third && third.verdict.isResolved) {
        notes.push(secondRunNote([...outcome.verdict.failToPass.failure, ...outcome.verdict.passToPass.failure]));
        outcome = third;
      }
    }
    const grade = gradeOf(
      outcome.verdict,
      key,
      await blobs.put(outcome.log),
      await stricterVerdict(task, patch, outcome.verdict, tools),
    );
    const marks = marksIn(`${patch}`, `${await blobs.get(key.testPatch)}`);
    return { ...grade, notes: [...notes, ...grade.notes], marks };
  },
};

const isInImage = ({ environment }: OfficialTask) => environment?.recipe.ecosystem === IMAGE;

type Outcome = { refusal: string } | { log: string; isUnbuilt?: boolean; verdict: OfficialVerdict };

async function runPatch(original: OfficialTask, submitted: Buffer, tools: Tools): Promise<Outcome> {
  const withTests = original.key.ready?.withTests;
  const task = withTests ? { ...original, basePatch: withTests.basePatch } : original;
  const patch = withTests ? await withTestsRestored(submitted, task, tools) : submitted;
  const outcome = await (isInImage(task) ? runInImage(task.key, patch, tools) : runInWorkspace(task, patch, tools));
  return "log" in outcome ? { ...outcome, verdict: verdictOn(outcome.log, task.id, task.key) } : outcome;
}

/** Whether the run failed in a way that a broken image or machine would cause whatever the patch. */
function brokeDown(outcome: Outcome): boolean {
  if ("refusal" in outcome) return true;
  const { isResolved, failToPass, passToPass } = outcome.verdict;
  const nonePassed = failToPass.success.length + passToPass.success.length === 0;
  return (
    !isResolved && (nonePassed || outcome.isUnbuilt === true || failureHintIn(outcome.log)?.isOfEnvironment === true)
  );
}

/** A run that broke down or ran out of time is the patch's fault only if the real fix runs properly right now. */
async function requireGold(task: OfficialTask, patch: Buffer, own: Outcome, tools: Tools): Promise<void> {
  const gold = await tools.blobs.get(task.key.patch);
  const isGold = gold.equals(patch);
  // In an environment that we built, the real fix is graded to check the task, and a score of 0 sets the task aside.
  if (isGold && !isInImage(task)) return;
  const outcome = isGold ? own : await runPatch(task, gold, tools);
  if (brokeDown(outcome))
    throw new Fault("gold-fails", "The tests break down here with the real fix too.", {
      log: "log" in outcome ? outcome.log : outcome.refusal,
    });
}

async function resolves(task: OfficialTask, patch: Buffer, tools: Tools): Promise<boolean> {
  const outcome = await runPatch(task, patch, tools);
  return "verdict" in outcome && outcome.verdict.isResolved && !leniencyIn(outcome.verdict, task.key);
}

function withoutFence(patch: Buffer): Buffer | undefined {
  const inner = /^(`{3,}|~{3,})\w*\r?\n(.*?\n)\1[ \r]*$/ms.exec(patch.toString("latin1"))?.[2];
  return inner === undefined ? undefined : Buffer.from(inner, "latin1");
}

/** What our own rules would say, where that is not the official verdict. */
async function stricterVerdict(
  task: OfficialTask,
  patch: Buffer,
  verdict: OfficialVerdict,
  tools: Tools,
): Promise<Stricter | undefined> {
  const { key } = task;
  const leniency = leniencyIn(verdict, key);
  if (leniency) return { resolved: false, why: leniency };
  const real = `${await tools.blobs.get(key.testPatch)}${await tools.blobs.get(key.patch)}`;
  const { rest, paths } = withoutTestSupportEdits(patch.toString("latin1"), real);
  if (paths.length === 0) return undefined;
  const resolved = await resolves(task, Buffer.from(rest, "latin1"), tools);
  return resolved === verdict.isResolved
    ? undefined
    : { resolved, why: `they set aside its edits to ${listSome(paths)}` };
}

/** Defined if the patch resolves the task once our own rules have repaired it. */
async function verdictIfRepaired(task: OfficialTask, patch: Buffer, tools: Tools): Promise<Stricter | undefined> {
  if ((await tools.repository.missingCommits([task.base])).length > 0) return undefined;
  const { patch: repaired, repairs } = await repairPatch(patch, await tools.repository.tree(task.base));
  const isResolved = repairs.length > 0 && `${repaired}`.trim() !== "" && (await resolves(task, repaired, tools));
  return isResolved ? { resolved: true, why: `they would have ${repairs.join(" and ")}` } : undefined;
}
