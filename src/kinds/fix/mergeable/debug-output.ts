import { shortened } from "../../../common/words.ts";
import { anyNameOf, anyOf } from "../../../execution/patterns.ts";
import { isProductCode } from "../../../repository/code/product-code.ts";
import { addedLines, findingAt, type Patch, type PatchedFile, type Rule, removedLines } from "./patch.ts";
import { ancestorsOf, CALLS, calleeOf, firstLineOf, lastLineOf, readSyntax } from "./syntax.ts";

/** A name means this only in its own language: in JavaScript, `print` and `breakpoint` are ordinary functions. */
const LANGUAGES = [
  {
    files: /\.pyi?$/,
    debuggers: /^(breakpoint|(__import__\(.\w+.\)|i?pu?db)\.set_trace|(icecream\.)?ic)$/,
    printers: /^(print|(pprint\.)?pp(rint)?|traceback\.print_(exc|stack))$/,
  },
  { files: /\.[cm]?[jt]sx?$/, debuggers: /^debugger$/, printers: /^console\.(log|debug|dir|trace|table|info)$/ },
  {
    files: /\.go$/,
    debuggers: /^(runtime\.Breakpoint|spew\.Dump)$/,
    printers: /^(fmt\.Print(f|ln)?|print(ln)?|debug\.PrintStack)$/,
  },
  { files: /\.rs$/, debuggers: /^dbg!$/, printers: /^e?print(ln)?!$/ },
  { files: /\.java$/, printers: /^(System\.(out|err)\.print(f|ln)?|\w+\.printStackTrace)$/ },
  { files: /\.rb$/, debuggers: /^binding\.pry$/, printers: /^(print|pp)$/ },
  { files: /\.php$/, debuggers: /^var_dump$/ },
];
/** These have proper uses everywhere, so only their text can give them away. */
const WRITER = anyNameOf({
  streams: /(sys|process)\.std(out|err)\.write|fmt\.Fprint(f|ln)?|os\.Std(out|err)\.WriteString/,
  logs: /console\.(warn|error)|log\.Print(f|ln)?|click\.s?echo/,
});
const DEBUG_TEXT = anyOf({
  label: /["'`][\s[(<>*#=-]*(DEBUG|DBG|XXX+|HERE|(got|reached) here)\b/,
  lowerLabel: /["'`]\s*(\[debug\]|debug:|here\d*["'`])/,
  shownName: /\bf["'].*\{[\w.]+\s*=\s*(![rs])?\}/,
});
const MAY_PRINT = /print|pp\(|console|write|echo|breakpoint|set_trace|debugger|dbg!|dump|pry|\bic\(/i;
const IS_ASKED_FOR = /verbos|debug|trace|quiet|silent|__main__|require\.main/i;
/** The first word of the name of a function that is there to print. */
const PRINTING_VERB = /^(print|show|dump|log|debug|display|report|usage|main|example)$/i;
const COMMAND_LINE = /(^|\/)(cli|cmd|bin|commands?|main|__main__)(\/|\.\w+$)/;
const BRIEF_ASKS = /\b(print(s|ed)?|stdout|stderr|console|log(s|ged)?|warn(s|ing)?)\b/i;

interface Output {
  startLine: number;
  endLine: number;
  text: string;
  callee: string;
  /** A printer writes where only a developer looks, unless the program is a command line. */
  role: "debugger" | "printer" | "writer";
  /** It happens only on request, or is the purpose of its function. */
  isIntended: boolean;
}

function roleOf(callee: string, path: string): Output["role"] | undefined {
  const language = LANGUAGES.find(({ files }) => files.test(path));
  if (language?.debuggers?.test(callee)) return "debugger";
  if (language?.printers?.test(callee)) return "printer";
  return WRITER.test(callee) ? "writer" : undefined;
}

const firstWordOf = (name: string) => /[A-Za-z][a-z]*/.exec(name)?.[0] ?? "";

async function outputsIn(path: string, text: string): Promise<Output[]> {
  const outputs = await readSyntax(path, text, (root) =>
    root.descendantsOfType([...CALLS, "debugger_statement"]).flatMap((node): Output[] => {
      const callee = node.type === "debugger_statement" ? "debugger" : calleeOf(node);
      const role = roleOf(callee, path);
      if (!role) return [];
      const isIntended = ancestorsOf(node).some((outer) => {
        const name = /function|method/.test(outer.type) ? outer.childForFieldName("name")?.text : "";
        const condition = outer.childForFieldName("condition")?.text ?? "";
        return IS_ASKED_FOR.test(condition) || PRINTING_VERB.test(firstWordOf(name ?? ""));
      });
      // `print(row, file=out)` writes a result.
      const hasOwnTarget = /\bfile\s*=(?!\s*sys\.std)/.test(node.text);
      return hasOwnTarget
        ? []
        : [{ startLine: firstLineOf(node), endLine: lastLineOf(node), text: node.text, callee, role, isIntended }];
    }),
  );
  return outputs ?? [];
}

/** The outputs that start on an added line, other than those that were only moved or reworded. */
async function newOutputs(file: PatchedFile, patch: Patch): Promise<Output[]> {
  const added = new Map(addedLines(file).map(({ line, text }) => [line, text.trim()]));
  if (![...added.values()].some((text) => MAY_PRINT.test(text))) return [];
  const removed = new Set(patch.files.flatMap(removedLines).map((text) => text.trim()));
  const isReworded = ({ startLine, callee }: Output) =>
    file.edits.some(
      ({ newLine, added: lines, removed: old }) =>
        startLine >= newLine && startLine < newLine + lines.length && old.some((text) => text.includes(`${callee}(`)),
    );
  return (await outputsIn(file.path, file.after)).filter((output) => {
    const line = added.get(output.startLine);
    return line !== undefined && !removed.has(line) && !isReworded(output);
  });
}

const isPlainDebugging = ({ role, text, isIntended }: Output) =>
  role === "debugger" || (!isIntended && DEBUG_TEXT.test(text));

const findingFor = (path: string, { startLine, endLine, text }: Output) =>
  findingAt(path, startLine, `Debug output: ${shortened(text, 100)}`, endLine);

/** Calls of a debugger, and output that calls itself debugging. */
export const debugging: Rule = async (patch) => {
  const findings = [];
  for (const file of patch.files) {
    const outputs = (await newOutputs(file, patch)).filter(isPlainDebugging);
    findings.push(...outputs.map((output) => findingFor(file.path, output)));
  }
  return findings;
};

/** Printing in a file of the product that printed nothing before, where the brief does not speak of output. */
export const strayPrinting: Rule = async (patch, { brief, isTest }) => {
  const prose = brief.replace(/```[\s\S]*?```|^( {4}|\t|>>>).*/gm, "");
  if (BRIEF_ASKS.test(prose.replace(/[\w.]+\(.*\)/g, ""))) return [];
  const findings = [];
  for (const file of patch.files) {
    if (isTest(file.path) || !isProductCode(file.path) || COMMAND_LINE.test(file.path)) continue;
    const isStray = (output: Output) => output.role === "printer" && !output.isIntended;
    const outputs = (await newOutputs(file, patch)).filter((output) => isStray(output) && !isPlainDebugging(output));
    if (outputs.length === 0 || (await outputsIn(file.oldPath, file.before)).some(isStray)) continue;
    findings.push(...outputs.map((output) => findingFor(file.path, output)));
  }
  return findings;
};
