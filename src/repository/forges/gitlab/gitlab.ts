import { z } from "zod";
import { UserError } from "../../../domain/errors.ts";
import { type Forge, type ForgeClient, tokenIn } from "../forge.ts";
import { parseReply, text } from "../read-answer.ts";
import { NOT_FOUND, type Transport } from "../transport.ts";
import { IssueAnswer, ListAnswer, PullAnswer } from "./answers.ts";

const HOST_VARIABLES = ["GITLAB_HOST", "GL_HOST", "CI_SERVER_URL"];

/** GitLab.com and servers of one's own, through REST. */
export const gitlab: Forge = {
  name: "gitlab",
  home: "gitlab.com",
  hostVariables: HOST_VARIABLES,
  help: "Export GITLAB_TOKEN with a token that has the scope read_api.",
  // A token that goes with a server of one's own is not for the public one.
  token: async (_host, isNamed) =>
    isNamed || !HOST_VARIABLES.some((name) => process.env[name])
      ? tokenIn("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "GL_TOKEN")
      : undefined,
  open: ({ href }, project, transport) =>
    new GitLabClient(
      `${href.replace(/(\/api\/v4)?\/*$/, "")}/api/v4/projects/${encodeURIComponent(project)}`,
      transport,
    ),
};

class GitLabClient implements ForgeClient {
  constructor(
    private readonly root: string,
    private readonly transport: Transport,
  ) {}

  async *list() {
    for await (const page of this.pages("merge_requests", "state=all&order_by=updated_at&sort=desc&")) {
      yield parseReply(ListAnswer, page)
        .filter(({ state }) => state === "merged" || state === "closed")
        .map(({ iid, updated_at }) => ({ number: iid, updatedAt: updated_at }));
    }
  }

  async *pulls(numbers: number[]) {
    for (const number of numbers) {
      const path = `merge_requests/${number}`;
      const answer: Record<string, unknown> = { request: await this.record(path) };
      if (!answer.request) continue;
      for (const list of ["commits", "discussions", "versions", "closes_issues"])
        answer[list] = await this.all(`${path}/${list}`);
      const pull = parseReply(PullAnswer, answer);
      if (pull) yield pull;
    }
  }

  async *issues(numbers: number[]) {
    for (const number of numbers) {
      const issue = await this.record(`issues/${number}`);
      if (issue) yield parseReply(IssueAnswer, { issue, notes: await this.all(`issues/${number}/notes`) });
    }
  }

  async *tickets() {
    const Tickets = z.array(z.object({ title: text, description: text }));
    for await (const page of this.pages("issues", "scope=all&order_by=created_at&sort=desc&"))
      yield parseReply(Tickets, page).map(({ title, description: body }) => ({ title, body }));
  }

  /** Undefined if it is gone. */
  private async record(path: string): Promise<unknown> {
    try {
      return (await this.transport.request(`${this.root}/${path}`)).json;
    } catch (error) {
      if (error instanceof UserError && error.code === NOT_FOUND) return undefined;
      throw error;
    }
  }

  private async all(path: string): Promise<unknown[]> {
    const items: unknown[] = [];
    for await (const page of this.pages(path)) items.push(...page);
    return items;
  }

  /** A long list has no total, so it follows the link to the next page. Of that it takes only the query, and the token stays with this host. */
  private async *pages(path: string, filter = ""): AsyncGenerator<unknown[]> {
    for (let query: string | undefined = `${filter}per_page=100`; query; ) {
      const { json, headers } = await this.transport.request(`${this.root}/${path}?${query}`);
      yield parseReply(z.array(z.unknown()), json);
      query = /<[^>?]*\?([^>]*)>;\s*rel="next"/.exec(headers.get("link") ?? "")?.[1];
    }
  }
}
