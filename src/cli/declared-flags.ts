import { type Command, InvalidArgumentError, Option } from "commander";
import type { DeclaredFlag } from "../domain/command-line.ts";
import { declarations } from "./declarations.ts";
import { FORMAT_FLAGS, KIND_FLAGS } from "./help-groups.ts";
import { list, numbers, seedNumber, wholeNumber } from "./option-values.ts";

const PARSERS: Record<NonNullable<DeclaredFlag["value"]>, (value: string, earlier: never) => unknown> = {
  "whole-number": wholeNumber,
  "whole-numbers": numbers,
  seed: seedNumber,
  list,
};

/** Adds the flags that kinds and formats declare for a command. Its own flags must be there already. */
export function addDeclaredFlags(command: Command): void {
  for (const flag of flagsOf(command)) command.addOption(optionOf(flag).helpGroup(headingOf(flag)));
  command.hook("preAction", () => applyAliases(command));
}

/** The settings that the declared flags override, by section. */
export function declaredSettings(command: Command): Record<string, Record<string, unknown>> {
  const sections: Record<string, Record<string, unknown>> = {};
  for (const { flag, value } of valuesGiven(command)) {
    if (!flag.setting) continue;
    const [section, name] = flag.setting;
    sections[section] = { ...sections[section], [name]: value };
  }
  return sections;
}

/** The declared flags that are options of the library. */
export function declaredOptions(command: Command): Record<string, unknown> {
  const options = valuesGiven(command).filter(({ flag }) => !flag.setting && !flag.sameAs);
  return Object.fromEntries(options.map(({ flag, value }) => [attributeOf(flag.usage), value]));
}

function flagsOf(command: Command): DeclaredFlag[] {
  const all = [...declarations.kinds, ...declarations.formats].flatMap(({ flags = [] }) => flags);
  return all.filter(({ commands, sameAs }) =>
    commands ? commands.includes(command.name()) : command.options.some(({ long }) => long === sameAs),
  );
}

function headingOf(flag: DeclaredFlag): string {
  return declarations.kinds.some(({ flags }) => flags?.includes(flag)) ? KIND_FLAGS : FORMAT_FLAGS;
}

function optionOf({ usage, help, value, choices, refusal }: DeclaredFlag): Option {
  const option = new Option(usage, help).hideHelp(help === undefined);
  if (value) option.argParser(PARSERS[value] as (value: string) => unknown);
  if (choices) option.choices(choices);
  if (refusal)
    option.argParser(() => {
      throw new InvalidArgumentError(refusal);
    });
  return option;
}

/** Commander's name for a flag's value, such as `runId` for `--run-id <id>`. */
function attributeOf(usage: string): string {
  return new Option(usage).attributeName();
}

function valuesGiven(command: Command): { flag: DeclaredFlag; value: unknown }[] {
  return flagsOf(command)
    .map((flag) => ({ flag, value: command.getOptionValue(attributeOf(flag.usage)) }))
    .filter(({ value }) => value !== undefined);
}

/** Gives an alias's value to the flag that it stands for. If both were given, lists are joined, and otherwise our flag wins. */
function applyAliases(command: Command): void {
  for (const { flag, value } of valuesGiven(command)) {
    if (!flag.sameAs) continue;
    const attribute = attributeOf(flag.sameAs);
    const own: unknown = command.getOptionValue(attribute);
    const areLists = Array.isArray(own) && Array.isArray(value);
    command.setOptionValue(attribute, areLists ? [...own, ...value] : (own ?? value));
  }
}
