import { type ParseEntry, parse } from "shell-quote";
import { inFolder } from "../../common/folders.ts";

export interface SimpleCommand {
  /** The assignments in front of it. */
  variables: Record<string, string>;
  words: string[];
}

const SEPARATORS = new Set(["&&", "||", ";", "|", "|&", "&", "(", ")", ";;"]);
const KEYWORDS = new Set(["if", "then", "else", "elif", "while", "until", "do", "!", "{", "exec", "time"]);

/** The simple commands of a shell line, near enough to see which programs it starts. Globs stay as they are written. */
export function simpleCommands(line: string, variables: Record<string, string | undefined> = {}): SimpleCommand[] {
  const isCommand = (part: SimpleCommand | Parenthesis) => typeof part !== "string";
  return partsOf(line, variables)
    .filter(isCommand)
    .filter(({ words }) => words.length > 0);
}

export interface PlacedCommand extends SimpleCommand {
  /** Where it runs, seen from where the line started. */
  folder: string;
}

const LOOP = /\bfor (\w+) in ([^;\n$`]+)[;\n]\s*do\s(.*?)[;\n]\s*done/gs;

/** Writes out each `for` loop over literal words. */
export function unrollLoops(script: string): string {
  return script.replace(LOOP, (_loop, name: string, values: string, body: string) => {
    const use = new RegExp(String.raw`\$(${name}\b|\{${name}\})`, "g");
    const words = simpleCommands(`: ${values}`)[0]?.words.slice(1) ?? [];
    return words.map((value) => body.replace(use, () => value)).join("\n");
  });
}

/**
 * Like `simpleCommands`, with loops unrolled, and with the folder and variables that `cd` and `export` set for each.
 */
export function placedCommands(line: string, variables: Record<string, string>): PlacedCommand[] {
  const commands: PlacedCommand[] = [];
  let shell = { folder: "", variables };
  const outerShells: (typeof shell)[] = [];
  for (const part of partsOf(unrollLoops(line), variables)) {
    if (part === "(") outerShells.push(shell);
    else if (part === ")") shell = outerShells.pop() ?? shell;
    else {
      const command = { ...shell, words: part.words, variables: { ...shell.variables, ...part.variables } };
      const [program, ...operands] = part.words;
      if (program === "cd")
        shell = { ...shell, folder: operands[0] === "-" ? "" : inFolder(shell.folder, operands[0] ?? "") };
      else if (program === "export") {
        for (const operand of operands) assign(command, operand);
        shell = { ...shell, variables: command.variables };
      } else if (program !== undefined) commands.push(command);
    }
  }
  return commands;
}

type Parenthesis = "(" | ")";

function partsOf(line: string, variables: Record<string, string | undefined>): (SimpleCommand | Parenthesis)[] {
  const commands: (SimpleCommand | Parenthesis)[] = [];
  for (const part of line.replace(/\\\n/g, " ").split("\n")) {
    let command: SimpleCommand = { variables: {}, words: [] };
    let redirected = false;
    commands.push(command);
    for (const token of tokensOf(part, variables)) {
      const word = wordOf(token);
      if (word !== undefined) {
        // The word after a redirection is its target, and no argument.
        if (!redirected) addWord(command, word);
        redirected = false;
        continue;
      }
      const operator = typeof token === "object" && "op" in token ? token.op : undefined;
      redirected = operator !== undefined && !SEPARATORS.has(operator);
      if (redirected) {
        const endsInDescriptor = /^\d$/.test(command.words.at(-1) ?? "");
        if (endsInDescriptor) command.words.pop();
        continue;
      }
      if (operator === "(" || operator === ")") commands.push(operator);
      command = { variables: {}, words: [] };
      commands.push(command);
    }
  }
  return commands;
}

/** Undefined for an operator or a comment. */
function wordOf(token: ParseEntry): string | undefined {
  if (typeof token === "string") return token;
  return "pattern" in token ? token.pattern : undefined;
}

/** Before the program's name, keywords are dropped and assignments become variables. */
function addWord(command: SimpleCommand, word: string): void {
  const isBeforeProgram = command.words.length === 0;
  if (isBeforeProgram && (KEYWORDS.has(word) || assign(command, word))) return;
  command.words.push(word);
}

/** If the word is `NAME=value`, sets that variable of the command and returns true. */
export function assign(command: SimpleCommand, word: string): boolean {
  const [, name, value = ""] = /^(\w+)=(.*)$/s.exec(word) ?? [];
  if (name) command.variables[name] = value;
  return name !== undefined;
}

function tokensOf(line: string, variables: Record<string, string | undefined>) {
  try {
    return parse(line, (name) => variables[name] ?? "");
  } catch {
    return [];
  }
}
