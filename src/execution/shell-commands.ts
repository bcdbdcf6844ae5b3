import { parse } from "shell-quote";

export interface SimpleCommand {
  /** The assignments in front of it. */
  variables: Record<string, string>;
  words: string[];
}

const SEPARATORS = new Set(["&&", "||", ";", "|", "|&", "&", "(", ")", ";;"]);
const KEYWORDS = new Set(["if", "then", "else", "elif", "while", "until", "do", "!", "{", "exec", "time"]);

/** The simple commands of a shell line, near enough to see which programs it starts. Globs stay as they are written. */
export function simpleCommands(line: string, variables: Record<string, string | undefined> = {}): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  for (const part of line.replace(/\\\n/g, " ").split("\n")) {
    let command: SimpleCommand = { variables: {}, words: [] };
    let redirected = false;
    commands.push(command);
    for (const token of tokensOf(part, variables)) {
      const word = typeof token === "string" ? token : "pattern" in token ? token.pattern : undefined;
      if (word === undefined) {
        redirected = typeof token === "object" && "op" in token && !SEPARATORS.has(token.op);
        if (redirected && /^\d$/.test(command.words.at(-1) ?? "")) command.words.pop();
        if (!redirected) {
          command = { variables: {}, words: [] };
          commands.push(command);
        }
      } else if (redirected) redirected = false;
      else if (command.words.length > 0 || !(KEYWORDS.has(word) || assign(command, word))) command.words.push(word);
    }
  }
  return commands.filter(({ words }) => words.length > 0);
}

/** Takes `NAME=value` as one of the command's variables, if the word is that. */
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
