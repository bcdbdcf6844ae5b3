import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { z } from "zod";
import { type Fields, fieldsAt, isFields, listAt, textAt, valueAt } from "../../../common/json.ts";
import { Fault } from "../../../domain/errors.ts";
import { type Forge, type ForgeClient, tokenIn } from "../forge.ts";
import { parseReply } from "../read-answer.ts";
import { FORGE_OUTAGE, type Transport } from "../transport.ts";
import { type GraphqlPage, IssueAnswer, ListAnswer, PullAnswer, TicketsAnswer } from "./answers.ts";
import { batchQuery, ISSUE, LIST_QUERY, nextPageQuery, PULL, type Shape, TICKETS_QUERY } from "./queries.ts";

const HOME = "github.com";
const BATCH = 10;

/** GitHub and GitHub Enterprise, through GraphQL. */
export const github: Forge = {
  name: "github",
  home: HOME,
  hostVariables: ["GH_HOST", "GITHUB_SERVER_URL"],
  help: "Export GITHUB_TOKEN with a token that can read the repository's pull requests and issues, or run `gh auth login`. A server of your own takes GH_ENTERPRISE_TOKEN.",

  async token(host, isNamed) {
    const isCloud = host === HOME || host.endsWith(".ghe.com");
    const usual = isCloud || isNamed ? ["GH_TOKEN", "GITHUB_TOKEN"] : [];
    const found = tokenIn(...(isCloud ? [] : ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]), ...usual);
    if (found) return found;
    const asked = promisify(execFile)("gh", ["auth", "token", "--hostname", host], { timeout: 10_000 });
    const value = (await asked.catch(() => undefined))?.stdout.trim();
    return value ? { value, from: "`gh auth token`" } : undefined;
  },

  open: (server, project, transport) => new GitHubClient(endpointOf(server), project, transport),
};

function endpointOf({ href, host, pathname }: URL): string {
  if (pathname.endsWith("/graphql")) return href;
  if (/^(api\.)?(github\.com|[\w-]+\.ghe\.com)$/.test(host)) return `https://api.${host.replace(/^api\./, "")}/graphql`;
  return href.replace(/(\/api(\/v3)?)?\/*$/, "/api/graphql");
}

class GitHubClient implements ForgeClient {
  private readonly repository: Fields;

  constructor(
    private readonly endpoint: string,
    project: string,
    private readonly transport: Transport,
  ) {
    const [owner, name = ""] = project.split("/");
    this.repository = { owner, name };
  }

  list() {
    return this.pages(LIST_QUERY, "pullRequests", ListAnswer);
  }

  tickets() {
    return this.pages(TICKETS_QUERY, "issues", TicketsAnswer);
  }

  private async *pages<Item>(
    query: string,
    field: string,
    schema: z.ZodType<GraphqlPage<Item>>,
  ): AsyncGenerator<Item[]> {
    let after: string | null = null;
    for (;;) {
      const data = await this.ask(query, { ...this.repository, after });
      const { pageInfo, nodes }: GraphqlPage<Item> = parseReply(schema, valueAt(data, `repository.${field}`));
      yield nodes.filter((entry) => entry !== null);
      if (!pageInfo.hasNextPage) return;
      after = pageInfo.endCursor;
    }
  }

  pulls(numbers: number[]) {
    return this.records("pullRequest", PULL, PullAnswer, numbers, BATCH);
  }

  issues(numbers: number[]) {
    return this.records("issue", ISSUE, IssueAnswer, numbers, BATCH);
  }

  /** A query that takes too long comes back as a 502, so a batch that fails twice is asked for one by one. */
  private async *records<Value>(
    field: string,
    shape: Shape,
    schema: z.ZodType<Value>,
    numbers: number[],
    size: number,
  ): AsyncGenerator<Value> {
    for (let start = 0; start < numbers.length; start += size) {
      const batch = numbers.slice(start, start + size);
      let data: unknown;
      try {
        data = await this.ask(batchQuery(field, shape, batch), this.repository, batch.length > 1 ? 1 : undefined);
      } catch (error) {
        if (batch.length === 1 || !(error instanceof Fault)) throw error;
        yield* this.records(field, shape, schema, batch, 1);
      }
      for (const node of Object.values(fieldsAt(data, "repository")).filter(isFields)) {
        await this.complete(node, shape);
        yield parseReply(schema, node);
      }
    }
  }

  /** Reads the remaining pages of each of a node's lists into it. */
  private async complete(node: Fields, shape: Shape): Promise<void> {
    for (const connection of shape.connections) {
      const items = listAt(node, `${connection.field}.nodes`);
      for (let page = node[connection.field]; valueAt(page, "pageInfo.hasNextPage"); ) {
        const variables = { id: node.id, after: valueAt(page, "pageInfo.endCursor") };
        page = valueAt(await this.ask(nextPageQuery(shape, connection), variables), `node.${connection.field}`);
        if (!page) throw new Fault(FORGE_OUTAGE, `A page of ${connection.field} is missing from GitHub's reply.`);
        items.push(...listAt(page, "nodes"));
      }
      if (!connection.inner) continue;
      for (const item of items.filter(isFields)) await this.complete(item, connection.inner);
    }
  }

  /** Data that comes with an error is partial, and is not used, unless the error is only that a record is gone. */
  private async ask(query: string, variables: Fields, retries?: number): Promise<unknown> {
    for (let tries = 1; ; tries++) {
      const { json } = await this.transport.request(this.endpoint, { body: { query, variables }, retries });
      const isHidden = (error: unknown) => listAt(error, "path").includes("closingIssuesReferences");
      const isGone = (error: unknown) => textAt(error, "type") === "NOT_FOUND" && listAt(error, "path").length > 1;
      const error = listAt(json, "errors").find(
        (entry) => !isGone(entry) && !(textAt(entry, "type") === "FORBIDDEN" && isHidden(entry)),
      );
      if (!error) return valueAt(json, "data");
      const complaint = textAt(error, "message").slice(0, 300);
      const status = { NOT_FOUND: 404, FORBIDDEN: 403, INSUFFICIENT_SCOPES: 403 }[textAt(error, "type")];
      if (status) throw this.transport.refusal(new URL(this.endpoint).host, { status, complaint });
      if (tries > (retries ?? 2)) throw new Fault(FORGE_OUTAGE, `GitHub gave no whole answer: ${complaint}`);
    }
  }
}
