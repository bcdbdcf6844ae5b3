import type { Command } from "commander";
import type { IgnoredFlag } from "../domain/command-line.ts";
import { UserError } from "../domain/errors.ts";
import { declarations } from "./declarations.ts";

const { formats } = declarations;
const SPELLINGS = new Map(formats.flatMap(({ spellings = {} }) => Object.entries(spellings)));

/**
 * Lets a command line that was written for another harness be used as it is. `note` is told of the flags that have
 * no effect. What follows `--`, or is the value of one of `program`'s options, stays as it was typed.
 */
export function inOurSpelling(args: string[], note: (text: string) => void, program?: Command): string[] {
  const unread = [...args];
  const words: string[] = [];
  const operands: string[] = [];
  const ignoredFlags: string[] = [];
  const remarks = new Set<string>();
  while (unread.length > 0 && unread[0] !== "--") {
    const word = respelled(unread.shift() as string);
    const [command = "", benchmark] = operands;
    const { flag, value } = splitFlag(word);
    const ignored = findIgnored(command, flag);
    if (ignored) {
      requireHarmless(flag, value ?? unread.shift() ?? "", ignored.rule);
      ignoredFlags.push(flag);
      remarks.add(ignored.note);
      continue;
    }

    words.push(word);
    if (!word.startsWith("-")) operands.push(word);
    if (takesValue(program, command, word)) words.push(...unread.splice(0, 1));
    // Until the benchmark is named, the next word may be its name and not another value.
    if (benchmark && takesSeveralValues(command, word))
      while (unread[0]?.startsWith("-") === false) words.push(word, unread.shift() as string);
  }
  if (ignoredFlags.length > 0) note(`Without effect here: ${ignoredFlags.join(", ")}. ${[...remarks].join(" ")}`);
  return [...words, ...unread];
}

/** Splits `--flag=value`. Any other word has no value. */
function splitFlag(word: string): { flag: string; value: string | undefined } {
  const [, flag = word, value] = /^(--[\w-]+)=(.*)$/s.exec(word) ?? [];
  return { flag, value };
}

function respelled(word: string): string {
  const { flag, value } = splitFlag(word);
  const ours = SPELLINGS.get(flag) ?? flag;
  return value === undefined ? ours : `${ours}=${value}`;
}

function findIgnored(command: string, flag: string): { rule: IgnoredFlag; note: string } | undefined {
  for (const { ignored } of formats) {
    const rule = ignored?.command === command && Object.hasOwn(ignored.flags, flag) && ignored.flags[flag];
    if (rule) return { rule, note: ignored.note };
  }
  return undefined;
}

function requireHarmless(flag: string, value: string, { accepts, advice = "" }: IgnoredFlag): void {
  if (accepts && !accepts.includes(value.toLowerCase()))
    throw new UserError("wrong-usage", `${flag} ${value} is not supported.`, advice);
}

function takesValue(program: Command | undefined, commandName: string, flag: string): boolean {
  const command = program?.commands.find((one) => one.name() === commandName);
  const options = [...(program?.options ?? []), ...(command?.options ?? [])];
  return options.some(({ long, short, required }) => required && (flag === long || flag === short));
}

function takesSeveralValues(command: string, flag: string): boolean {
  return formats.some(
    ({ severalValues }) => severalValues?.commands.includes(command) && severalValues.flags.includes(flag),
  );
}
