import { stringify } from "yaml";
import { count, listSome } from "../../common/words.ts";
import type { Ecosystem } from "../../execution/ecosystems/ecosystem.ts";
import { detectTests } from "../../execution/runners/detect-tests.ts";
import type { Runner } from "../../execution/runners/runner.ts";
import { type SuggestedServices, suggestServices } from "../../execution/services/suggest.ts";
import { changesToSamples } from "../../execution/validation/samples/samples.ts";
import { isInScope, sidesMatcher } from "../../execution/validation/tested-changes.ts";
import { mentionsNumber } from "../../repository/history/closed-issues.ts";
import { testFileMatcher } from "../../repository/history/test-files.ts";
import type { Repository } from "../../repository/repository.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import type { HistorySource } from "../source.ts";
import type { HistorySurvey, Prospect } from "../surveyor.ts";
import { candidatesInGit, resolvesIssue } from "./candidates.ts";

type Counts = Omit<HistorySurvey, "fields" | "advice" | "strictAdvice" | "services">;

/** What a history would yield, read without running anything. `tree` is its newest commit. */
export async function surveyFixes(
  source: HistorySource & { repository: Repository },
  tree: Tree,
  parts: { ecosystems: Ecosystem[]; runners: Runner[] },
): Promise<HistorySurvey> {
  const { name, history, settings } = source;
  const isTest = testFileMatcher(settings.tests);
  const resolving = history.changes.filter((change) => resolvesIssue(change, name));
  const toSamples = await changesToSamples(source.repository, history.changes, settings);
  const candidates = candidatesInGit(source, toSamples);
  const strict = candidates.filter((candidate) => candidate.resolvesIssue);
  const paths = tree.paths.filter((path) => isInScope(path, settings.paths));
  const files = { tests: paths.filter(isTest), source: paths.filter((path) => !isTest(path)) };
  const projects = await detectTests(parts, tree, { ...files, allTests: files.tests }, settings);
  const [runner = null] = projects.flatMap(({ suite, invocations }) =>
    suite.length > 0 ? (invocations[0]?.runner ?? []) : [],
  );
  const sidesOf = sidesMatcher(settings);
  const touchTests = history.changes.filter((change) => sidesOf(change).tests || toSamples.has(change));
  const hasServices = Object.keys(settings.environment.services).length > 0;
  const counts: Counts = {
    repository: name,
    changes: history.mainLine,
    syncMerges: history.syncMerges,
    broughtIn: history.changes.length - (history.mainLine - history.syncMerges),
    mentionNumber: history.changes.filter(({ messages }) => messages.some(mentionsNumber)).length,
    resolveIssue: resolving.length,
    touchTests: touchTests.length,
    both: resolving.filter((change) => sidesOf(change).tests || toSamples.has(change)).length,
    testFiles: files.tests.length,
    testCommand: runner,
    candidates: (source.strict ? strict : candidates).length,
    strictCandidates: strict.length,
    published: { changes: 90_000, tasks: 2294 },
  };
  const suggested = hasServices ? undefined : await suggestServices(tree);
  const strictAdvice = strictAdviceFor(counts);
  const advice = [...adviceFor(counts), ...(suggested ? serviceAdvice(suggested) : [])];
  if (source.strict && strictAdvice) advice.push(strictAdvice);
  return { ...counts, fields: fieldsOf(counts), advice, strictAdvice, services: suggested?.services ?? {} };
}

export function fixProspect({ candidates, testCommand }: HistorySurvey): Prospect {
  return {
    tasks: testCommand === null ? 0 : candidates,
    text: `${count(candidates, "candidate")}: changes to both source and tests, to make again`,
  };
}

function fieldsOf({ changes, candidates, testCommand }: Counts): HistorySurvey["fields"] {
  const changed = changes > 1;
  const mined = candidates > 0;
  const tested = candidates > 0 && testCommand !== null;
  const fields: [name: string, available: boolean, from: string][] = [
    ["instance_id", changed, "the repository's name and the commit"],
    ["repo", true, "the remote, or the folder's name"],
    ["base_commit", changed, "the change's first parent"],
    ["patch", changed, "the change's source files"],
    ["test_patch", mined, "the change's test files"],
    ["problem_statement", changed, "commit messages and the changelog entry"],
    ["hints_text", false, "comments on an issue, which only a forge holds"],
    ["created_at", changed, "the commit's date"],
    ["version", tested, "the installed environment"],
    ["FAIL_TO_PASS", tested, "running the tests before and after the fix"],
    ["PASS_TO_PASS", tested, "running the tests before and after the fix"],
    ["environment_setup_commit", tested, "the commit whose manifests were installed"],
  ];
  const deciding = ["test_patch", "FAIL_TO_PASS", "PASS_TO_PASS"];
  return fields.map(([name, available, from]) => ({ name, available, decidesScore: deciding.includes(name), from }));
}

function serviceAdvice({ names, services, unknown, files }: SuggestedServices): string[] {
  const filesStart = `${listSome(files)} ${files.length > 1 ? "start" : "starts"}`;
  const settings = stringify({ environment: { services } }, { lineWidth: 0 }).trimEnd();
  return [
    ...(names.length > 0
      ? [
          `${filesStart} ${names.join(" and ")}. If the tests need that, install it here and put this in repotrial.yaml:\n${settings}`,
        ]
      : []),
    ...(unknown.length > 0
      ? [
          `The project also starts containers from ${listSome(unknown.map((name) => `"${name}"`))}. If its tests need such a server, say how to start it under environment.services in repotrial.yaml.`,
        ]
      : []),
  ];
}

function adviceFor(counts: Counts): string[] {
  const advice: string[] = [];
  if (counts.changes === 1)
    advice.push(
      "The history is a single commit, so there is no change to learn from. Name a clone with the full history.",
    );
  else if (counts.touchTests === 0) {
    advice.push(
      "No change touches a test file, and a fix is judged by its tests. If the tests have unusual names, list them under tests.include in repotrial.yaml; otherwise add a test with each fix from now on.",
    );
  } else if (counts.candidates === 0 && counts.both === 0 && counts.resolveIssue > 0) {
    advice.push(
      "No change that resolves an issue also touches tests. Commit each fix together with its test, and leave out --strict to count every change that does.",
    );
  } else if (counts.candidates === 0) {
    advice.push(
      "No counted change touches both source and tests. Commit or merge each fix together with its test; if source is being taken for tests, list it under tests.exclude in repotrial.yaml.",
    );
  }
  if (counts.testFiles > 0 && counts.testCommand === null) {
    advice.push(
      "No supported test runner was found. Set tests.command in repotrial.yaml to any command that writes JUnit XML.",
    );
  }
  return advice;
}

function strictAdviceFor({ resolveIssue, both, candidates }: Counts): string | null {
  if (resolveIssue === 0)
    return 'No message closes an issue with a keyword such as "Fixes #12"; a bare "#12" does not count. SWE-bench\'s rule (--strict) needs one, and ours does not.';
  if (both === 0 && candidates > 0)
    return "No change that resolves an issue also touches tests, so --strict would give no task. Build without it.";
  return null;
}
