import type { Context } from "../context/context.ts";
import { UserError } from "../domain/errors.ts";
import { CSV_ROWS, type CsvRows, csvOf } from "../report/csv.ts";
import type { Report } from "../report/document.ts";
import { markdownOf } from "../report/markdown.ts";
import { outlineOf, summaryOf } from "../report/outline/outline.ts";
import { textOf } from "../report/text.ts";
import type { SharingOptions } from "../reporting/options.ts";
import { standalonePage } from "../reporting/page/html.ts";
import { reportToShare } from "../reporting/share-report.ts";
import { requireWritable, writeOutput } from "../system/write-output.ts";

export interface RenderOptions extends SharingOptions {
  /** `text`, `markdown`, `csv`, `json` or `html`. The default follows the extension of `output`, or else is `text`. */
  format?: string | undefined;
  /** For `csv`: `runs`, `attempts`, `comparisons` or `history`. */
  rows?: string | undefined;
  /** For `text`: every table, and not only the verdict, the scores and what limits them. */
  verbose?: boolean | undefined;
  /** A file to write it to. */
  output?: string | undefined;
}

const FORMATS_BY_EXTENSION = new Map<string | undefined, string>(
  Object.entries({ txt: "text", md: "markdown", csv: "csv", json: "json", html: "html", htm: "html" }),
);

/** A report in one of its outputs. */
export async function render(
  context: Context,
  names: string[],
  options: RenderOptions,
): Promise<{ report: Report; content: string }> {
  const { output, rows = "runs" } = options;
  const extension = /\.(\w+)$/.exec(output ?? "")?.[1]?.toLowerCase();
  const { format = FORMATS_BY_EXTENSION.get(extension) ?? "text" } = options;
  const wrong = (message: string, next: string) => new UserError("wrong-usage", message, next);
  if (![...FORMATS_BY_EXTENSION.values()].includes(format))
    throw new UserError(
      "unknown-format",
      `There is no format "${format}".`,
      "Choose text, markdown, csv, json or html.",
    );
  if (!CSV_ROWS.includes(rows) || (options.rows && format !== "csv"))
    throw wrong(
      `--rows ${rows} is not known for ${format}.`,
      `It goes with --format csv, and is one of: ${CSV_ROWS.join(", ")}.`,
    );
  if (output) requireWritable(output);

  const standalone = format === "html" ? await standalonePage(context, names, options) : undefined;
  const document = standalone?.page.report ?? (await reportToShare(context, names, options)).report;
  const writers: Record<string, () => string> = {
    text: () => `${textOf(options.verbose ? outlineOf(document) : summaryOf(document))}\n`,
    markdown: () => markdownOf(outlineOf(document)),
    csv: () => csvOf(document, rows as CsvRows),
    json: () => `${JSON.stringify(document, null, 2)}\n`,
  };
  const content = standalone?.html ?? writers[format]?.() ?? "";
  if (output) await writeOutput(output, [content]);
  const note = (text: string) => context.progress({ type: "note", text });
  if (standalone && options.keys !== false)
    note("The page holds the tasks' keys. Keep it from the agents, or leave them out with --no-keys.");
  if (extension && !FORMATS_BY_EXTENSION.has(extension) && !options.format)
    note(`There is no format for .${extension}, so the file is plain text. To print or send, write an .html file.`);
  return { report: document, content };
}
