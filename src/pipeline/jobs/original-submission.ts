import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { z } from "zod";
import { hashBytes } from "../../common/hash.ts";
import { isFields } from "../../common/json.ts";
import type { Assessment } from "../../domain/assessment.ts";
import type { Blobs } from "../../domain/blobs.ts";
import { codeOf, Fault } from "../../domain/errors.ts";
import type { Grade } from "../../domain/grade.ts";
import type { AttemptingKind } from "../../kinds/attempting.ts";
import { addedBy, redactPatch } from "../../repository/diffs/redact-patch.ts";
import { looksGenerated } from "../../system/secret-forms.ts";
import { mapStrings, REDACTED, Secrets } from "../../system/secrets.ts";

/**
 * A submission is stored, shown and shared with its secrets redacted, but the original is graded. The original is a
 * blob that the submission names in Base64. Archives take along only blobs that are named in hexadecimal, so it stays
 * in the store where it was made. It is encrypted, with a key that is used once, so that no dump of the blobs shows it.
 */
const Sealed = z.object({ original: z.object({ blob: z.base64(), key: z.base64() }) });
const Original = z.object({
  submission: z.unknown(),
  /** The blobs that it names, in Base64, by their hashes. */
  blobs: z.record(z.string(), z.string()),
  secrets: z.array(z.string()),
});
type Original = z.infer<typeof Original>;

const CIPHER = "aes-256-ctr";
const COUNTER = Buffer.alloc(16);
const SHORTEST_START = 6;
const ORIGINAL_MISSING =
  "Graded with secrets struck out of the submission, since the original is in the store that made it.";

type AgentOutput = Parameters<AttemptingKind["collect"]>[0];

/** The submission to store for what an agent left. `isPublic` tells whether the task itself holds a text. */
export async function collectWithoutSecrets(
  kind: AttemptingKind,
  output: AgentOutput,
  { secrets, blobs, isPublic }: { secrets: Secrets; blobs: Blobs; isPublic(text: string): Promise<boolean> },
): Promise<unknown> {
  const patch = output.edits.toString();
  const written: string[] = [];
  for (const secret of secrets.foundIn(`${addedBy(patch)}\n${output.reply}`)) {
    const isCredential = looksGenerated(secret) && secrets.hide(secret) !== secret;
    if (isCredential || !(await isPublic(secret))) written.push(secret);
  }
  if (written.length === 0) return kind.collect(output, blobs);

  const toRedact = new Secrets(written);
  const edits = Buffer.from(redactPatch(patch, (text) => toRedact.hideAll(text)));
  const redacted = await kind.collect({ ...output, edits, reply: toRedact.hideAll(output.reply) }, blobs);
  if (!isFields(redacted)) return redacted;
  const original: Original = { submission: null, blobs: {}, secrets: written };
  const keep = async (bytes: Uint8Array | string) => {
    original.blobs[hashBytes(bytes)] = Buffer.from(bytes).toString("base64");
    return hashBytes(bytes);
  };
  // A reply may go to a judge's provider, which has no use for a key.
  const reply = secrets.hide(output.reply);
  original.submission = await kind.collect({ ...output, reply }, { get: readerOf(original, blobs), put: keep });
  return { ...redacted, original: await seal(original, blobs) };
}

type OnSubmission<Result> = (submission: unknown, blobs: Blobs) => Promise<Result>;
type Hide = (text: string) => string;

/** Calls `grade` on what the agent left, and redacts its secrets in the grade and in the logs that it stores. */
export function gradeOriginal(submission: unknown, blobs: Blobs, grade: OnSubmission<Grade>): Promise<Grade> {
  return onOriginal(submission, blobs, grade, (graded, hide) => ({
    ...graded,
    checks: graded.checks.map((check) => ({ ...check, label: hide(check.label), reason: hide(check.reason) })),
    notes: graded.notes.map(hide),
    marks: mapStrings(graded.marks, hide),
    details: mapStrings(graded.details, hide),
  }));
}

/** The same for an assessment. */
export function assessOriginal(submission: unknown, blobs: Blobs, assess: OnSubmission<Assessment>) {
  return onOriginal(submission, blobs, assess, (assessment, hide) => ({
    ...assessment,
    notes: assessment.notes.map(hide),
    checks: assessment.checks.map((check) => ({
      ...check,
      reason: hide(check.reason),
      findings: mapStrings(check.findings, hide),
    })),
  }));
}

async function onOriginal<Result extends { notes: string[] }>(
  submission: unknown,
  blobs: Blobs,
  work: OnSubmission<Result>,
  redact: (result: Result, hide: Hide) => Result,
): Promise<Result> {
  const sealed = Sealed.safeParse(submission).data;
  if (!sealed) return work(submission, blobs);
  const original = await unseal(sealed, blobs);
  if (!original) {
    const result = await work(submission, blobs);
    return { ...result, notes: [...result.notes, ORIGINAL_MISSING] };
  }
  const secrets = new Secrets(original.secrets);
  const hide = (text: string) => hideCutSecrets(secrets.hideAll(text), original.secrets);
  const put = (bytes: Uint8Array | string) => blobs.put(hide(Buffer.from(bytes).toString()));
  try {
    return redact(await work(original.submission, { get: readerOf(original, blobs), put }), hide);
  } catch (error) {
    throw error instanceof Fault ? error.rewritten(hide) : error;
  }
}

/** Evidence is shortened before it is redacted, so it may end in the start of a secret. */
function hideCutSecrets(text: string, secrets: string[]): string {
  if (!text.includes("…")) return text;
  let hidden = text;
  for (const secret of secrets) {
    for (let length = secret.length - 1; length >= SHORTEST_START; length--)
      hidden = hidden.replaceAll(`${secret.slice(0, length)}…`, `${REDACTED}…`);
  }
  return hidden;
}

function readerOf(original: Original, blobs: Blobs): Blobs["get"] {
  return async (hash) => {
    const sealed = original.blobs[hash];
    return sealed === undefined ? blobs.get(hash) : Buffer.from(sealed, "base64");
  };
}

async function seal(original: Original, blobs: Blobs): Promise<z.infer<typeof Sealed>["original"]> {
  const key = randomBytes(32);
  const hash = await blobs.put(createCipheriv(CIPHER, key, COUNTER).update(JSON.stringify(original)));
  return { blob: Buffer.from(hash, "hex").toString("base64"), key: key.toString("base64") };
}

async function unseal({ original }: z.infer<typeof Sealed>, blobs: Blobs): Promise<Original | undefined> {
  try {
    const bytes = await blobs.get(Buffer.from(original.blob, "base64").toString("hex"));
    const text = createDecipheriv(CIPHER, Buffer.from(original.key, "base64"), COUNTER).update(bytes);
    return Original.parse(JSON.parse(text.toString()));
  } catch (error) {
    if (codeOf(error) === "missing-blob") return undefined;
    throw error;
  }
}
