import { posix } from "node:path";
import { foldersAbove, fromFolder, inFolder, isUnder } from "../../../common/folders.ts";
import type { OverlayFiles } from "../../../domain/run.ts";
import { anyNameOf, anyOf } from "../../../execution/patterns.ts";
import type { Tree } from "../../../repository/trees/tree.ts";

export interface Guideline {
  path: string;
  text: string;
}

const FOR_AGENTS = anyNameOf({
  common: /(AGENTS?|CLAUDE|GEMINI|CONVENTIONS)\.md|\.claude\/CLAUDE\.md/,
  editors: /\.(cursor|windsurf|cline)rules|\.cursor\/rules\/.*|\.github\/copilot-instructions\.md/,
});
const FOR_PEOPLE =
  /^((\.github|docs?)\/)?(contributing|hacking|development|style(_?guide)?|pull_request_template)(\.(md|rst|txt))?$/i;

/** The files of a tree whose paths, seen from the root or from a folder above one of `near`, match. */
function pathsFor(paths: string[], pattern: RegExp, near: string[]): string[] {
  const folders = [...new Set(["", ...near.flatMap(foldersAbove)])];
  const isIn = (path: string, folder: string) => isUnder(path, folder) && pattern.test(fromFolder(folder, path));
  return paths.filter((path) => folders.some((folder) => isIn(path, folder)));
}

/** What the repository tells agents and contributors who change the files `near`. */
export async function guidelinesIn(tree: Tree, near: string[]): Promise<Guideline[]> {
  const paths = [FOR_AGENTS, FOR_PEOPLE].flatMap((pattern) => pathsFor(tree.paths, pattern, near));
  const all = await Promise.all(paths.map(async (path) => ({ path, text: await tree.text(path) })));
  return all.filter(({ text }, index) => all.findIndex((other) => other.text === text) === index);
}

/** The instructions for agents in a workspace that had `laid` over its tree, and the guides that they point to. */
export async function agentInstructionsIn(tree: Tree, near: string[], laid: OverlayFiles = {}): Promise<Guideline[]> {
  const present = [...new Set([...tree.paths, ...Object.keys(laid)])].filter((path) => laid[path] !== null);
  const read = async (path: string) => {
    const content = laid[path]?.content;
    return { path, text: content === undefined ? await tree.text(path) : Buffer.from(content, "base64").toString() };
  };
  const own = await Promise.all(pathsFor(present, FOR_AGENTS, near).map(read));
  const named = own.flatMap(({ path, text }) =>
    (text.match(/[\w./-]+\.(md|rst)\b/g) ?? []).map((name) => inFolder(posix.dirname(path), name)),
  );
  const guides = pathsFor(present, FOR_PEOPLE, near).filter((path) => named.includes(path));
  return [...own, ...(await Promise.all(guides.map(read)))];
}

const A_TEST = String.raw`(an? |the |new |some |its |appropriate |relevant |corresponding )*(?!these|this|following|my)(\w+[ -])?tests?\b(?! (suite|runner|dep|command|file|helper|data|fixture)\w*)`;
const DEMAND = anyOf(
  {
    order: new RegExp(
      String.raw`(^|[,:] |\b(please|always|also|must|should|and|to) )(add|write|include)( or update)? ${A_TEST}`,
    ),
    rule: new RegExp(
      String.raw`\b(fix(es)?|changes?|patch(es)?|features?|PRs?|requests?)\b.*\b(needs?|requires?|(comes?|ships?) with|(must|should) have|(accompanied|covered) by) ${A_TEST}`,
    ),
    cover: new RegExp(String.raw`\bcover\b.* with ${A_TEST}`),
  },
  "i",
);
const NO_DEMAND =
  /\b(no need|(do|need) not|don't|never|if|when (you )?(add|writ)\w+ (\w+ )?tests|how to|want to|optional\w*|only|happy to|I (can|will|could))\b|\?$/i;

/** The sentence of a text that tells its reader to write tests for a change. */
export function demandForTests(text: string): string | undefined {
  const prose = text.replace(/```[\s\S]*?```|^#.*/gm, "").replace(/\n(?=[ \t]*[a-z])/g, " ");
  const sentences = prose
    .split(/(?<=[.!?])\s+|\n/)
    .map((sentence) => sentence.replace(/^[\s\d.)*>-]+|\*\*/g, "").trim());
  // A box to tick is from a template for people, and says what its author did.
  return sentences.find((sentence) => DEMAND.test(sentence) && !NO_DEMAND.test(sentence) && !sentence.startsWith("["));
}
