/** The rest of a line, up to the end of a docstring or of a code block. */
const LINE = /(?:(?!"{3}|'{3}|`{3}).)/.source;
/** A prompt, and the lines below it down to a blank one or to the end of the docstring. */
const EXAMPLE = new RegExp(`>>> ${LINE}*(?:\\r?\\n(?![ \\t]*(?:$|"{3}|'{3}|\`{3}))${LINE}+)*`, "gm");
const DEFINITION_OR_DOCSTRING = /^[ \t]*(?:async )?(?:def|class) (\w+)|"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}/gm;

export function withoutExamples(text: string): string {
  return text.replace(EXAMPLE, "");
}

/** Python source in which each docstring that has examples in `original` is as it is there. */
export function withExamplesOf(edited: string, original: string): string {
  const wanted = new Map<string, string>();
  mapDocstrings(original, (owner, text) => {
    if (text.includes(">>> ")) wanted.set(owner, text);
    return text;
  });
  return mapDocstrings(edited, (owner, text) => wanted.get(owner) ?? text);
}

/** A docstring's owner is the name that was last defined above it, numbered where several have the same. */
function mapDocstrings(source: string, change: (owner: string, text: string) => string): string {
  const counts = new Map<string, number>();
  let name = "";
  return source.replace(DEFINITION_OR_DOCSTRING, (text, defined: string | undefined) => {
    if (defined !== undefined) {
      name = defined;
      return text;
    }
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return change(`${name} ${counts.get(name)}`, text);
  });
}
