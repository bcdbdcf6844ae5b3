import { useState } from "preact/hooks";
import type { Label } from "../../src/domain/label.ts";
import type { LabelProgress, Worklist } from "../../src/report/page.ts";
import { type Loaded, useLoaded } from "../hooks.ts";
import type { View } from "../screens/view.ts";
import { get, post } from "../source.ts";

export function useWorklist({
  benchmark: { name },
  person,
  revision,
  route: { seed = "1" },
}: View): Loaded<Worklist | undefined> {
  const load = async () => (person ? get<Worklist>("worklist", { benchmark: name, person, seed }) : undefined);
  return useLoaded(JSON.stringify([name, person, seed]), load, revision);
}

type LabelInput = Pick<Label, "task" | "sort" | "value"> & Partial<Pick<Label, "subject" | "reason">>;

/** `send` tells whether the label was saved. If it was not, `problem` says why. */
export function useLabelling({ benchmark, person }: View): {
  send(label: LabelInput): Promise<boolean>;
  problem: string;
} {
  const [problem, setProblem] = useState("");
  const send = async (label: LabelInput) => {
    const failure = await post("label", { benchmark: benchmark.name }, { ...label, person }).then(
      () => "",
      (error: Error) => error.message,
    );
    setProblem(failure);
    return failure === "";
  };
  return { send, problem };
}

export function PersonField({ view: { person, setPerson } }: { view: View }) {
  return (
    <label class="inline">
      Your name
      <input
        defaultValue={person}
        autocomplete="name"
        maxLength={100}
        onChange={(event) => setPerson(event.currentTarget.value.trim())}
      />
      {!person && <small>Type it and press Enter. Each label carries it.</small>}
    </label>
  );
}

export function Votes({
  progress: { own, others, isDisputed },
  nameOf = String,
}: {
  progress: LabelProgress;
  nameOf?: (value: string) => string;
}) {
  const votes = [...(own ? [{ person: "You", ...own }] : []), ...others];
  if (votes.length === 0) return null;
  return (
    <ul class="votes" aria-label="Labels">
      {isDisputed && (
        <li>
          <strong>In dispute.</strong> A third person's label settles it.
        </li>
      )}
      {votes.map(({ person, value, reason }) => (
        <li key={person}>
          <strong>{person}</strong>: {nameOf(value)}
          {reason && `. ${reason}`}
        </li>
      ))}
    </ul>
  );
}

export const Problem = ({ text }: { text: string }) =>
  text ? (
    <p class="notice" role="alert">
      {text}
    </p>
  ) : null;
