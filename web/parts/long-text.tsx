import { useState } from "preact/hooks";

const FIRST = 20_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes start with one.
const COLOURS = /\u001b\[[\d;]*m/g;

export function LongText({ text, isProse = false }: { text: string; isProse?: boolean }) {
  const [isWhole, setWhole] = useState(false);
  const isCut = !isWhole && text.length > FIRST;
  return (
    <>
      <pre class={isProse ? "prose" : undefined}>
        {(isCut ? text.slice(0, FIRST) : text).replace(COLOURS, "").trimEnd()}
      </pre>
      {isCut && (
        <button type="button" onClick={() => setWhole(true)}>
          Show all {text.length.toLocaleString("en-US")} characters
        </button>
      )}
    </>
  );
}
