import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import type { Context } from "../../context/context.ts";
import { UserError } from "../../domain/errors.ts";
import type { Page, TaskPage } from "../../report/page.ts";
import type { SharingOptions } from "../options.ts";
import { pageOf } from "./page.ts";
import { taskPages } from "./task-page.ts";

const LARGEST_MB = 300;

const readBundle = (name: string) => readFileSync(new URL(`../../../dist/bundle/${name}`, import.meta.url), "utf8");

/** Embeds a value as JSON. No `<` is left in it, so nothing can end the element. */
const dataScript = (id: string, value: unknown) =>
  `<script type="application/json" id="${id}">${JSON.stringify(value).replaceAll("<", "\\u003c")}</script>`;

/** The page's HTML. It asks its server for what is not embedded, runs only its own script, and loads nothing else. */
export function htmlOf(embedded: Record<string, unknown> = {}): string {
  const script = readBundle("page.js").replace(/<(?=\/script|!--)/gi, "\\x3c");
  const hash = createHash("sha256").update(script).digest("base64");
  const policy = `default-src 'none'; script-src 'sha256-${hash}'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'`;
  return [
    `<!doctype html>\n<html lang="en"><head><meta charset="utf-8">`,
    `<meta http-equiv="Content-Security-Policy" content="${policy}">`,
    `<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">`,
    `<title>repotrial report</title><link rel="icon" href="data:,"><style>${readBundle("page.css")}</style></head>`,
    `<body><div id="app"></div><noscript>This report needs JavaScript. repotrial report --format markdown does not.</noscript>`,
    ...Object.entries(embedded).map(([id, value]) => dataScript(id, value)),
    `<script type="module">${script}</script></body></html>\n`,
  ].join("\n");
}

/** One file with all that the page can show. What only one screen needs is packed, and opened on demand. */
export async function standalonePage(
  context: Context,
  names: string[],
  options: SharingOptions,
): Promise<{ page: Page; html: string }> {
  const { page, parts } = await pageOf(context, names, options);
  // Briefs and submissions hold keys too, their own task's or another's, so no task has a page.
  if (page.leftOut.includes("keys")) return { page, html: htmlOf({ page: { ...page, started: [] }, packed: {} }) };
  const packed: Record<string, string> = {};
  const blobs = new Set<string>();
  for (const { benchmark, tasks, runs } of parts) {
    const pageFor = taskPages(context, benchmark, runs, !page.leftOut.includes("transcripts"));
    for (const task of tasks) {
      const taskPage = await pageFor(task);
      // Nobody can label in a file, so it needs no rulings.
      const attempts = taskPage.attempts.map((attempt) => ({ ...attempt, rulings: [] }));
      const deflated = deflateSync(JSON.stringify({ ...taskPage, attempts }), { level: 1 });
      packed[JSON.stringify([benchmark.name, task.id])] = deflated.toString("base64");
      for (const blob of blobsIn(taskPage)) blobs.add(blob);
    }
  }
  const megabytes = (context.store.deflatedBytes([...blobs]) * 4) / 3 / 1e6;
  if (megabytes > LARGEST_MB) {
    const next = "Add --no-transcripts, choose fewer tasks, or use `repotrial view`.";
    throw new UserError(
      "too-large",
      `The page would take ${Math.round(megabytes)} MB, and the most is ${LARGEST_MB}.`,
      next,
    );
  }
  for (const [hash, deflated] of context.store.deflated([...blobs])) packed[hash] = deflated.toString("base64");
  return { page, html: htmlOf({ page: { ...page, started: [] }, packed }) };
}

function blobsIn({ reference, attempts }: TaskPage): string[] {
  const blocks = [...reference, ...attempts.flatMap(({ submission }) => submission)];
  return [
    ...blocks.flatMap((block) => ("blob" in block && block.blob) || []),
    ...attempts.flatMap(({ transcript, log }) => [transcript ?? [], log ?? []].flat()),
  ];
}
