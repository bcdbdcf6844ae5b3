import { z } from "zod";
import { count } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import { openClient } from "../context/open-forge.ts";
import { Fault, UserError } from "../domain/errors.ts";
import type { Ticket } from "../domain/ticket.ts";
import { readUserRows } from "../formats/user-rows.ts";
import type { ChosenForge } from "../repository/forges/choose-forge.ts";
import { expandHome } from "../system/host-paths.ts";

/** Shorter ones seldom hold a question. It is SWE-QA's limit. */
const SHORTEST_BODY = 1000;
const MOST_PAGES = 100;

const said = z.union([z.string(), z.number()]).transform(String).nullish();
const Row = z
  .object({ title: said, summary: said, subject: said, body: said, description: said, text: said })
  .refine(
    (row) =>
      [row.body, row.description, row.text].some((cell) => cell !== undefined) ||
      row.title ||
      row.summary ||
      row.subject,
    "it has no title and no body",
  )
  .transform(
    (row): Ticket => ({
      title: (row.title ?? row.summary ?? row.subject ?? "").trim(),
      body: (row.body ?? row.description ?? row.text ?? "").replaceAll("\r\n", "\n").trim(),
    }),
  );

/** The long issues: the first of the user's file, or else the latest on the forge. */
export async function readTickets(
  context: Context,
  chosen: ChosenForge | undefined,
  { file, most } = { file: context.settings.qa.tickets, most: context.settings.qa.issues },
): Promise<Ticket[]> {
  const note = (text: string) => context.progress({ type: "note", text });
  const isLong = ({ body }: Ticket) => body.length >= SHORTEST_BODY;
  if (file) {
    const all = await readUserRows(
      expandHome(file),
      Row,
      "Each ticket needs a title and a body, or a summary and a description.",
    );
    if (all.every(({ body }) => body === ""))
      throw new UserError(
        "bad-rows",
        `No ticket in ${file} has a body.`,
        "Call that column body, description or text.",
      );
    const long = all.filter(isLong);
    if (long.length > 0) return long.slice(0, most);
    note(
      `None of the ${count(all.length, "ticket")} has a body of ${SHORTEST_BODY} characters, so the longest are read.`,
    );
    return all.sort((a, b) => b.body.length - a.body.length).slice(0, most);
  }
  if (!chosen || most === 0) return [];
  const found: Ticket[] = [];
  let pages = 0;
  try {
    for await (const page of openClient(context, chosen).tickets()) {
      found.push(...page.filter(isLong));
      if (found.length >= most || ++pages >= MOST_PAGES) break;
    }
  } catch (error) {
    if (chosen.isWanted || !(error instanceof Fault || error instanceof UserError)) throw error;
    note(`${error.message} Going on with the ${count(found.length, "issue")} that could be read.`);
  }
  return found.slice(0, most);
}
