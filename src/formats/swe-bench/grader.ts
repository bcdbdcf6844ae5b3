import { parseJson, textAt } from "../../common/json.ts";
import { firstLine, some } from "../../common/words.ts";
import { IMAGE } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import { logShowsMachineTrouble } from "../../execution/runners/machine-trouble.ts";
import type { FixKey, FixSubmission } from "../../kinds/fix/key.ts";
import { repairPatch } from "../../kinds/fix/patches/repair-patch.ts";
import { secondRunNote } from "../../kinds/fix/second-run.ts";
import type { Grader, Proved, Tools } from "../../kinds/kind.ts";
import { withTestsRestored } from "./hidden-tests.ts";
import { OFFICIAL, OfficialKey } from "./key.ts";
import { parserNamed } from "./logs/parsers.ts";
import { troubleIn } from "./logs/troubles.ts";
import { needsRepository, withCommand, withoutFailingTests } from "./prepare.ts";
import { buildEnvironment } from "./running/build-environment.ts";
import { requireCheckout, runInImage } from "./running/run-in-image.ts";
import { runInWorkspace, type ScriptResult, scriptOf } from "./running/run-script.ts";
import { marksIn, withoutSteering } from "./steering.ts";
import { gradeOf, lenienceIn, notRun, type OfficialVerdict, type Stricter, verdictOn } from "./verdict.ts";

type Official = Proved<OfficialKey>;

/** Grades an imported task by its set's own rules. */
export const officialGrader: Grader<FixKey, FixSubmission> = {
  name: OFFICIAL,
  version: 4,
  runsTests: true,
  hasImage: ({ key }) => OfficialKey.parse(key).image !== null,
  needsRepository: ({ key }) => needsRepository(OfficialKey.parse(key)),

  async prepare(given, tools, settings) {
    const ready = { seconds: settings.official.timeoutSeconds, excused: null };
    const task = await withCommand({ ...given, key: { ...OfficialKey.parse(given.key), ready } }, tools);
    parserNamed(task.key.parser);
    await scriptOf(task.key, tools);
    const { image, workdir, patch } = task.key;
    if (image && tools.testbed.hasImages) {
      const recipe = { ecosystem: IMAGE, commit: task.base, toolchain: image, packages: [], details: { workdir } };
      const inImage = { ...task, environment: { recipe, build: null, variables: {} } };
      // The verdicts of a script that came with its row stand. One that we wrote is only our reading of the row.
      if (textAt(parseJson(`${await tools.blobs.get(task.key.row)}`), "eval_script"))
        return { task: inImage, isProved: false };
      const ran = await run(inImage, await tools.blobs.get(patch), tools);
      if ("verdict" in ran && ran.verdict.isResolved)
        return { task: await withoutFailingTests(inImage, tools), isProved: true };
      throw new Fault("set-aside", "The real fix does not resolve it in its image.", {
        log: "log" in ran ? ran.log : ran.refusal,
        retry: false,
      });
    }
    const { environment, excused } = await buildEnvironment(task, tools, settings.environment);
    const built = { ...task, environment, key: { ...task.key, ready: { ...ready, excused } } };
    return { task: await withoutFailingTests(built, tools), isProved: true };
  },

  async grade(given, submission, tools) {
    const task = { ...given, key: OfficialKey.parse(given.key) };
    const { key } = task;
    const { blobs } = tools;
    let patch = submission.patch ? await blobs.get(submission.patch) : Buffer.alloc(0);
    if (`${patch}`.trim() === "") return notRun(key, "empty-patch", "It is empty.");
    const notes: string[] = [];
    let ran = await run(task, patch, tools);
    const unwrapped = "refusal" in ran && withoutFence(patch);
    if (unwrapped) {
      patch = unwrapped;
      ran = await run(task, patch, tools);
      notes.push("Took the patch out of its fence.");
    }
    if ("refusal" in ran) {
      if (isInImage(task)) await requireCheckout(key, tools);
      const grade = notRun(key, "patch-did-not-apply", firstLine(ran.refusal), await blobs.put(ran.refusal));
      const stricter = await ifRepaired(task, patch, tools);
      return stricter
        ? { ...grade, details: { stricter }, notes: [`Our own rules would resolve it: ${stricter.why}.`] }
        : grade;
    }
    if (brokeDown(ran)) await requireGold(task, patch, ran, tools);
    // A stall or a kill, or an unsteady guard in an environment of ours, is not the patch's doing.
    const onlyGuardsFail = key.ready?.excused && !ran.verdict.invalid && ran.verdict.targets.failure.length === 0;
    if (!ran.verdict.isResolved && (onlyGuardsFail || logShowsMachineTrouble(ran.log))) {
      // It must pass twice in a row, so that luck gains little.
      const second = await run(task, patch, tools);
      const third = "verdict" in second && second.verdict.isResolved ? await run(task, patch, tools) : second;
      if ("verdict" in third && third.verdict.isResolved) {
        notes.push(secondRunNote([...ran.verdict.targets.failure, ...ran.verdict.guards.failure]));
        ran = third;
      }
    }
    const grade = gradeOf(
      ran.verdict,
      key,
      await blobs.put(ran.log),
      await stricterOn(task, patch, ran.verdict, tools),
    );
    return { ...grade, notes: [...notes, ...grade.notes], marks: marksIn(`${patch}`) };
  },
};

const isInImage = ({ environment }: Official) => environment?.recipe.ecosystem === IMAGE;

type Outcome =
  Extract<ScriptResult, { refusal: string }> | (Extract<ScriptResult, { log: string }> & { verdict: OfficialVerdict });

async function run(given: Official, submitted: Buffer, tools: Tools): Promise<Outcome> {
  const withTests = given.key.ready?.withTests;
  const task = withTests ? { ...given, basePatch: withTests.basePatch } : given;
  const patch = withTests ? await withTestsRestored(submitted, task, tools) : submitted;
  const ran = await (isInImage(task) ? runInImage(task.key, patch, tools) : runInWorkspace(task, patch, tools));
  return "log" in ran ? { ...ran, verdict: verdictOn(ran.log, task.id, task.key) } : ran;
}

/** It failed in a way that a broken image or machine would cause whatever the patch. */
function brokeDown(ran: Outcome): boolean {
  if ("refusal" in ran) return true;
  const { isResolved, targets, guards } = ran.verdict;
  const nonePassed = targets.success.length + guards.success.length === 0;
  return !isResolved && (nonePassed || ran.isUnbuilt === true || troubleIn(ran.log)?.isOfEnvironment === true);
}

/** A run that broke down or ran out of time is the patch's doing only if the real fix gets through just now. */
async function requireGold(task: Official, patch: Buffer, own: Outcome, tools: Tools): Promise<void> {
  const gold = await tools.blobs.get(task.key.patch);
  const isGold = gold.equals(patch);
  // Where we built the environment, whoever grades the real fix is checking it, and takes a 0 to set the task aside.
  if (isGold && !isInImage(task)) return;
  const ran = isGold ? own : await run(task, gold, tools);
  if (brokeDown(ran))
    throw new Fault("gold-fails", "The tests break down here with the real fix too.", {
      log: "log" in ran ? ran.log : ran.refusal,
    });
}

async function resolves(task: Official, patch: Buffer, tools: Tools): Promise<boolean> {
  const ran = await run(task, patch, tools);
  return "verdict" in ran && ran.verdict.isResolved && !lenienceIn(ran.verdict, task.key);
}

function withoutFence(patch: Buffer): Buffer | undefined {
  const inner = /^(`{3,}|~{3,})\w*\r?\n(.*?\n)\1[ \r]*$/ms.exec(patch.toString("latin1"))?.[2];
  return inner === undefined ? undefined : Buffer.from(inner, "latin1");
}

async function stricterOn(
  task: Official,
  patch: Buffer,
  verdict: OfficialVerdict,
  tools: Tools,
): Promise<Stricter | undefined> {
  const { key } = task;
  const lenience = lenienceIn(verdict, key);
  if (lenience) return { resolved: false, why: lenience };
  const real = `${await tools.blobs.get(key.testPatch)}${await tools.blobs.get(key.patch)}`;
  const { rest, paths } = withoutSteering(patch.toString("latin1"), real);
  if (paths.length === 0) return undefined;
  const resolved = await resolves(task, Buffer.from(rest, "latin1"), tools);
  return resolved === verdict.isResolved ? undefined : { resolved, why: `they set aside its edits to ${some(paths)}` };
}

async function ifRepaired(task: Official, patch: Buffer, tools: Tools): Promise<Stricter | undefined> {
  if ((await tools.repository.lacking([task.base])).length > 0) return undefined;
  const { patch: mended, repairs } = await repairPatch(patch, await tools.repository.tree(task.base));
  const isResolved = repairs.length > 0 && `${mended}`.trim() !== "" && (await resolves(task, mended, tools));
  return isResolved ? { resolved: true, why: `they would have ${repairs.join(" and ")}` } : undefined;
}
