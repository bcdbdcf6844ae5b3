import type { Block } from "../../src/domain/block.ts";
import { useLoaded } from "../hooks.ts";
import { loadBlob } from "../source.ts";
import { Diff } from "./diff.tsx";
import { LongText } from "./long-text.tsx";

/** `change` is the diff that notes are drawn on. */
export function Blocks({ blocks, change }: { blocks: Block[]; change: string | null }) {
  return (
    <>
      {blocks.map((block) => (
        <div key={JSON.stringify(block)} class="block">
          {block.title && <h3>{block.title}</h3>}
          <BlockBody block={block} change={change} />
        </div>
      ))}
    </>
  );
}

function BlockBody({ block, change }: { block: Block; change: string | null }) {
  if (block.type === "notes") return <Diff text={change ?? ""} notes={block.notes} />;
  return block.type === "answer" ? <Answer {...block} /> : <Content {...block} />;
}

function Content({ type, text, blob, notes = [] }: Extract<Block, { type: "diff" | "text" }>) {
  const { value = text, error } = useLoaded(blob ?? "", async () => (blob ? loadBlob(blob) : text));
  if (value === undefined)
    return (
      <p class="note" aria-busy={error ? undefined : true}>
        {error ?? "Loading…"}
      </p>
    );
  return type === "diff" ? <Diff text={value} notes={notes} startsWhole /> : <LongText text={value} />;
}

function Answer({ text, citations }: Extract<Block, { type: "answer" }>) {
  return (
    <>
      <LongText text={text} isProse />
      {citations.length > 0 && (
        <ul class="citations" aria-label="Citations">
          {citations.map(({ text: cited, flaw }) => (
            <li key={cited} class={flaw ? "missed" : ""}>
              <code>{cited}</code>{" "}
              {flaw && (
                <span>
                  <span class="sign">✕</span> {flaw}
                </span>
              )}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
