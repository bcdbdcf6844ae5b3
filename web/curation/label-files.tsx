import { useState } from "preact/hooks";
import { type Merged, mergedText } from "../../src/domain/merged-labels.ts";
import { apiUrl, post } from "../source.ts";
import { Problem } from "./labelling.tsx";

export function LabelFiles({ benchmark }: { benchmark: string }) {
  const [{ merged, problem = "" }, setOutcome] = useState<{ merged?: Merged; problem?: string }>({});
  const merge = async (input: HTMLInputElement) => {
    const [file] = input.files ?? [];
    if (!file) return;
    try {
      setOutcome({ merged: await post<Merged>("labels", { benchmark, name: file.name }, file) });
    } catch (error) {
      setOutcome({ problem: (error as Error).message });
    }
    input.value = "";
  };
  return (
    <>
      <span class="files">
        <a class="button" href={apiUrl("labels", { benchmark })}>
          Export labels
        </a>
        <label class="button">
          Import labels
          <input type="file" class="unseen" onChange={(event) => merge(event.currentTarget)} />
        </label>
      </span>
      {merged && <p role="status">{mergedText(merged)}</p>}
      <Problem text={problem} />
    </>
  );
}
