import { z } from "zod";
import { isoDate } from "../../common/dates.ts";
import { CommitPrefix } from "../../common/hash.ts";
import { parseJson } from "../../common/json.ts";
import { OptionalDate } from "../row-dates.ts";

const decoded = (value: unknown) => (typeof value === "string" ? (parseJson(value) ?? value) : value);
const tests = z.preprocess(decoded, z.array(z.string(), { error: "expected a list of test ids, or its JSON" }));
const text = z.string().nullish();
const commands = z.preprocess((value) => (typeof value === "string" ? [value] : (value ?? [])), z.array(z.string()));
const commit = z.preprocess(
  (value) => (typeof value === "string" ? value.trim().toLowerCase() || undefined : (value ?? undefined)),
  z
    .string()
    .refine((hash) => CommitPrefix.safeParse(hash).success, "expected a commit's hash")
    .optional(),
);

/** The columns that we read, of SWE-bench and of the sets that follow it. */
export const InstanceRow = z.object({
  // It becomes the name of a folder.
  instance_id: z
    .string()
    .trim()
    .regex(/^\w[\w.@+-]*$/, "expected letters, digits, dots and dashes"),
  repo: z.string().trim().regex(/\S/, "it is empty"),
  base_commit: commit,
  environment_setup_commit: commit,
  patch: z.string().regex(/\S/, "it is empty"),
  test_patch: text,
  problem_statement: z.string(),
  hints_text: text,
  created_at: OptionalDate.transform(isoDate),
  version: z.union([z.string(), z.number().transform(String)]).nullish(),
  FAIL_TO_PASS: tests,
  PASS_TO_PASS: tests,
  difficulty: z.unknown().optional(),

  image: text,
  eval_script: text,
  log_parser: text,
  eval_type: z.enum(["pass_and_fail", "fail_only"]).nullish(),

  test_cmds: commands,
  rebuild_cmds: commands,
  print_cmds: commands,
  docker_image: text,
  image_name: text,
  interface: text,
  language: text,
  install_config: z.preprocess(decoded, z.object({ test_cmd: commands, log_parser: text }).nullish()),
});
export type InstanceRow = z.infer<typeof InstanceRow>;
