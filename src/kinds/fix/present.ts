import type { Block } from "../../domain/block.ts";
import type { Task } from "../../domain/task.ts";
import type { FixKey, FixSubmission } from "./key.ts";

export const present = {
  reference: ({ key }: Task<FixKey>): Block[] => [
    { type: "diff", title: "The real fix", blob: key.patch },
    { type: "diff", title: "The hidden tests", blob: key.testPatch },
  ],
  submission: (_task: Task<FixKey>, { patch }: FixSubmission): Block[] => [
    patch
      ? { type: "diff", title: "Its patch", blob: patch }
      : { type: "text", title: "", text: "It changed nothing." },
  ],
};
