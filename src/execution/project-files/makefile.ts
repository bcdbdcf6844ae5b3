import { memo } from "../../common/memo.ts";

interface Rule {
  prerequisites: string[];
  recipe: string[];
}

const ASSIGNMENT = /^(export\s+)?([\w.-]+)\s*(\?|\+|::?)?=\s*(.*)$/;
const RULE = /^([^\s:=#][^:=#]*)::?([^#]*)/;
/** `$$`, which is a dollar sign for the shell, or `$(NAME)` or `${NAME}`. */
const REFERENCE = /\$\$|\$[({]([\w.-]+)[)}]/g;

/**
 * The shell lines that `make` runs for these arguments. Only plain rules and variables are understood: a function or a
 * variable that the file does not define stays in its line as it is written.
 */
export function linesOfMake(makefile: string, args: string[]): string[] {
  const overrides = new Map<string, string>();
  const goals: string[] = [];
  for (const arg of args.filter((word) => !word.startsWith("-"))) {
    const [, name, value = ""] = /^(\w+)=(.*)/s.exec(arg) ?? [];
    if (name) overrides.set(name, value);
    else goals.push(arg);
  }
  const { rules, variables, exported } = parseMakefile(makefile);
  const values = new Map([["MAKE", "make"], ...variables, ...overrides]);
  const expand = (text: string, within: string[] = []): string =>
    text.replace(REFERENCE, (reference, name: string | undefined) => {
      if (name === undefined) return "$";
      const value = values.get(name);
      return value === undefined || within.includes(name) ? reference : expand(value, [...within, name]);
    });

  const lines = [...exported, ...overrides.keys()].map((name) => `export ${name}="${expand(`$(${name})`)}"`);
  const made = new Set<string>();
  const make = (target: string) => {
    const rule = rules.get(target);
    if (!rule || made.has(target)) return;
    made.add(target);
    for (const prerequisite of expand(rule.prerequisites.join(" ")).split(/\s+/)) make(prerequisite);
    // Each line runs in a shell of its own.
    for (const line of rule.recipe) lines.push(`( ${expand(line).replace(/^[\s@+-]+/, "")} )`);
  };
  const defaultGoal = [...rules.keys()].filter((target) => !target.startsWith(".")).slice(0, 1);
  for (const goal of goals.length > 0 ? goals : defaultGoal) make(goal);
  return lines;
}

function parseMakefile(text: string) {
  const rules = new Map<string, Rule>();
  const variables = new Map<string, string>();
  const exported = new Set<string>();
  let current: Rule[] = [];
  for (const line of text.replace(/\\\r?\n\s*/g, " ").split(/\r?\n/)) {
    if (/^\s*(#|$)/.test(line)) continue;
    if (line.startsWith("\t")) {
      for (const rule of current) rule.recipe.push(line.trim());
      continue;
    }
    const [, isExported, name, operator, value = ""] = ASSIGNMENT.exec(line.replace(/\s+#.*/, "")) ?? [];
    if (name) {
      const earlier = variables.get(name);
      if (operator === "+") variables.set(name, `${earlier ?? ""} ${value}`.trim());
      else if (operator !== "?" || earlier === undefined) variables.set(name, value);
      if (isExported) exported.add(name);
      continue;
    }
    const [, targets, prerequisites = ""] = RULE.exec(line) ?? [];
    if (!targets) continue;
    current = (targets.match(/\S+/g) ?? []).map((target) =>
      memo(rules, target, () => ({ prerequisites: [], recipe: [] })),
    );
    for (const rule of current) rule.prerequisites.push(prerequisites);
  }
  return { rules, variables, exported };
}
