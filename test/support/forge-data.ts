import { isoDate } from "../../src/common/dates.ts";

export const TOKEN = "forge-token-0123456789";
export const PROJECT = "team/calc";

export const person = (login) => ({ login, isBot: false });
export const bot = (login) => ({ login, isBot: true });

let ids = 2 ** 31;
/** `author` is a login, a whole author, or null for a deleted account. */
export function note(author, body, at, more = {}) {
  return {
    id: String(ids++),
    author: typeof author === "string" ? person(author) : author,
    body,
    at: isoDate(at),
    ...more,
  };
}

export function issue(number, fields = {}) {
  const post = { title: `Title ${number}`, body: "", author: person("author"), createdAt: "2025-01-01T00:00:00Z" };
  return { number, ...post, renames: [], edits: [], comments: [], ...fields };
}

/** A pull request in our own words, which each scripted forge serves in its own. */
export function pull(number, fields = {}) {
  const at = isoDate(Date.parse("2025-01-02") + number * 60_000);
  const commits = { base: "a".repeat(40), head: "b".repeat(40), merge: "c".repeat(40), commits: [] };
  return {
    ...issue(number),
    updatedAt: at,
    mergedAt: at,
    ...commits,
    labels: [],
    reviews: [],
    threads: [],
    pushes: [],
    issues: [],
    ...fields,
  };
}

export function thread(path, line, commit, ...notes) {
  return { path, line, startLine: null, side: "new", commit, hunk: "", notes };
}

/** The commits of a test repository from `base` to `head`, as a forge lists them. */
export function commitsOf(repo, base, head) {
  const ids = repo.git("rev-list", "--reverse", `${base}..${head}`).split("\n");
  return ids.map((id) => {
    const [at, authoredAt, message] = repo.git("log", "-1", "--format=%cI%x00%aI%x00%B", id).split("\0");
    return { id, message, at: isoDate(at), authoredAt: isoDate(authoredAt) };
  });
}

/** What both scripted forges do before they answer. `project.fault(index, request)` may give `{ status, headers, body }`. */
export function serving(project, answer) {
  const requests = [];
  const handle = async (request, response) => {
    let body = "";
    for await (const chunk of request) body += chunk;
    const seen = { url: request.url, body, at: Date.now(), authorization: request.headers.authorization };
    requests.push(seen);
    const reply =
      project.fault?.(requests.length - 1, seen) ??
      (seen.authorization === `Bearer ${TOKEN}`
        ? await answer(seen, request)
        : { status: 401, body: { message: "Bad credentials" } });
    const text = typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body ?? {});
    response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers }).end(text);
  };
  return { requests, handle };
}
