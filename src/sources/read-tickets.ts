import { z } from "zod";
import { count } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import { openClient } from "../context/open-forge.ts";
import { Fault, UserError } from "../domain/errors.ts";
import type { Ticket } from "../domain/ticket.ts";
import { readUserRows } from "../formats/user-rows.ts";
import type { ChosenForge } from "../repository/forges/choose-forge.ts";
import { expandHome } from "../system/host-paths.ts";

/** A shorter body seldom holds a question. SWE-QA has the same limit. */
const SHORTEST_BODY = 1000;
const MOST_PAGES = 100;

const Cell = z.union([z.string(), z.number()]).transform(String).nullish();
const Row = z
  .object({ title: Cell, summary: Cell, subject: Cell, body: Cell, description: Cell, text: Cell })
  .refine((row) => {
    const hasBodyColumn = [row.body, row.description, row.text].some((cell) => cell !== undefined);
    const hasTitle = Boolean(row.title || row.summary || row.subject);
    return hasBodyColumn || hasTitle;
  }, "it has no title and no body")
  .transform(
    (row): Ticket => ({
      title: (row.title ?? row.summary ?? row.subject ?? "").trim(),
      body: (row.body ?? row.description ?? row.text ?? "").replaceAll("\r\n", "\n").trim(),
    }),
  );

/** Reads long issues: the first ones in the user's file, or else the latest ones on the forge. */
export async function readTickets(
  context: Context,
  forge: ChosenForge | undefined,
  { file, most }: { file: string | undefined; most: number },
): Promise<Ticket[]> {
  if (file) return ticketsInFile(context, file, most);
  if (forge && most > 0) return ticketsOnForge(context, forge, most);
  return [];
}

async function ticketsInFile({ progress }: Context, file: string, most: number): Promise<Ticket[]> {
  const next = "Each ticket needs a title and a body, or a summary and a description.";
  const tickets = await readUserRows(expandHome(file), Row, next);
  if (tickets.every(({ body }) => body === ""))
    throw new UserError("bad-rows", `No ticket in ${file} has a body.`, "Call that column body, description or text.");
  const long = tickets.filter(isLong);
  if (long.length > 0) return long.slice(0, most);

  const text = `None of the ${count(tickets.length, "ticket")} has a body of ${SHORTEST_BODY} characters, so the longest are read.`;
  progress({ type: "note", text });
  return tickets.sort((a, b) => b.body.length - a.body.length).slice(0, most);
}

/** A failure of the forge is an error only if the user asked for that forge. */
async function ticketsOnForge(context: Context, forge: ChosenForge, most: number): Promise<Ticket[]> {
  const tickets: Ticket[] = [];
  let pages = 0;
  try {
    for await (const page of openClient(context, forge).tickets()) {
      tickets.push(...page.filter(isLong));
      pages++;
      if (tickets.length >= most || pages >= MOST_PAGES) break;
    }
  } catch (error) {
    if (forge.isWanted || !(error instanceof Fault || error instanceof UserError)) throw error;
    const text = `${error.message} Going on with the ${count(tickets.length, "issue")} that could be read.`;
    context.progress({ type: "note", text });
  }
  return tickets.slice(0, most);
}

function isLong({ body }: Ticket): boolean {
  return body.length >= SHORTEST_BODY;
}
