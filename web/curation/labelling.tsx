import type { ButtonHTMLAttributes } from "preact";
import { useRef, useState } from "preact/hooks";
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

/** `seenBrief` is the brief on the screen. The label is refused if the task has another by now. */
type LabelInput = Pick<Label, "task" | "sort" | "value"> &
  Partial<Pick<Label, "subject" | "reason">> & { seenBrief: string };

export type SavedLabel = Label & { id: string };

/** `send` and `undo` return nothing if they failed, and `problem` then says why. One request is made at a time. */
export interface Labelling {
  send(label: LabelInput): Promise<SavedLabel | undefined>;
  undo(task: string, id: string): Promise<Label | undefined>;
  isBusy: boolean;
  problem: string;
  clearProblem(): void;
}

export function useLabelling({ benchmark, person }: View): Labelling {
  const [problem, setProblem] = useState("");
  const [isBusy, setBusy] = useState(false);
  // Two events can come before the state is drawn.
  const isWriting = useRef(false);
  async function write<Answer>(path: string, body: object): Promise<Answer | undefined> {
    if (isWriting.current) return undefined;
    isWriting.current = true;
    setBusy(true);
    try {
      if (!person) throw new Error("Type your name first. Each label carries it.");
      const answer = await post<Answer>(path, { benchmark: benchmark.name }, { ...body, person });
      setProblem("");
      return answer;
    } catch (error) {
      setProblem(error instanceof TypeError ? "The server does not answer. Try again." : (error as Error).message);
      return undefined;
    } finally {
      isWriting.current = false;
      setBusy(false);
    }
  }
  return {
    send: (label) => write("label", label),
    undo: (task, id) => write("undo", { task, id }),
    isBusy,
    problem,
    clearProblem: () => setProblem(""),
  };
}

/** It ignores the second click of a double click, and a held Enter. Those would land on the next thing to label. */
export function Button({ onClick, type = "button", ...rest }: ButtonHTMLAttributes<HTMLButtonElement>) {
  return (
    <button
      {...rest}
      type={type}
      onClick={(event) => (event.detail > 1 ? event.preventDefault() : onClick?.(event))}
      onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
    />
  );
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
    </label>
  );
}

export function Votes({
  progress: { own, others, isDisputed },
  nameOf = String,
  undo,
}: {
  progress: LabelProgress;
  nameOf?: (value: string) => string;
  undo(id: string): void;
}) {
  if (!own && others.length === 0) return null;
  const textOf = ({ value, reason }: Pick<Label, "value" | "reason">) => nameOf(value) + (reason && `. ${reason}`);
  return (
    <ul class="votes" aria-label="Labels">
      {isDisputed && (
        <li>
          <strong>In dispute.</strong> A third person's label settles it.
        </li>
      )}
      {own && (
        <li>
          <strong>You</strong>: {textOf(own)}{" "}
          <Button class="link" onClick={() => undo(own.id)}>
            Undo my label
          </Button>
        </li>
      )}
      {others.map((vote) => (
        <li key={vote.person}>
          <strong>{vote.person}</strong>: {textOf(vote)}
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
