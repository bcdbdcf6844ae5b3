import { createServer } from "node:http";
import { PROJECT, serving } from "./forge-data.ts";
import { listen } from "./model-server.ts";

const PROJECT_ID = 7;

/** GitLab's REST API on loopback, in its documented shapes. Its lists have no totals, as long ones do not. */
export async function gitlabServer(project) {
  const { requests, handle } = serving(project, ({ url: path }, { headers }) => {
    const url = new URL(path, `http://${headers.host}`);
    const [, name, noun, number, part] =
      /^\/api\/v4\/projects\/([^/]+)\/(\w+)(?:\/(\d+))?(?:\/(\w+))?$/.exec(url.pathname) ?? [];
    const records = noun === "issues" ? (project.issues ?? []) : project.pulls;
    const record = records.find((one) => one.number === Number(number));
    if (name !== encodeURIComponent(PROJECT)) return { status: 404, body: { message: "404 Project Not Found" } };
    if (number && !record) return { status: 404, body: { message: "404 Not found" } };
    if (number && !part) return { body: noun === "issues" ? postOf(record) : requestOf(record) };

    const listed = () =>
      noun === "issues"
        ? records.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt)).map(postOf)
        : listOf(records, url.searchParams);
    const all = part ? PARTS[part](record) : listed();
    const size = Math.min(100, Number(url.searchParams.get("per_page") ?? 20));
    const page = Number(url.searchParams.get("page") ?? 1);
    url.searchParams.set("page", page + 1);
    const next = page * size < all.length ? `<${url}>; rel="next", ` : "";
    url.searchParams.set("page", 1);
    return { body: all.slice((page - 1) * size, page * size), headers: { link: `${next}<${url}>; rel="first"` } };
  });
  return { requests, ...(await listen(createServer(handle))) };
}

const time = (at) => at?.replace("Z", ".123Z") ?? null;
const user = (author) => ({ id: 1, username: author?.login ?? "ghost", ...(author?.isBot && { bot: true }) });
const noteOf = ({ id, author, body, at }, more) => ({
  id: Number(id),
  type: null,
  body,
  author: user(author),
  created_at: time(at),
  system: false,
  ...more,
});
const postOf = ({ number, title, body, author, createdAt }) => ({
  id: 1000 + number,
  iid: number,
  project_id: PROJECT_ID,
  title,
  description: body || null,
  author: user(author),
  created_at: time(createdAt),
});

function requestOf(pull) {
  const endState = pull.mergedAt ? "merged" : "closed";
  return {
    ...postOf(pull),
    state: pull.isOpen ? "opened" : endState,
    updated_at: time(pull.updatedAt),
    merged_at: time(pull.mergedAt),
    sha: pull.head,
    merge_commit_sha: pull.merge === pull.head ? null : pull.merge,
    squash_commit_sha: null,
    labels: pull.labels,
    diff_refs: { base_sha: pull.base, head_sha: pull.head, start_sha: pull.base },
  };
}

function listOf(pulls, query) {
  const field = query.get("order_by") === "updated_at" ? "updatedAt" : "createdAt";
  const sorted = pulls.toSorted((a, b) => a[field].localeCompare(b[field])).map(requestOf);
  return query.get("sort") === "asc" ? sorted : sorted.reverse();
}

function threadOf({ path, line, startLine, side, commit, notes }) {
  const lines = (number) => ({ old_line: side === "old" ? number : null, new_line: side === "new" ? number : null });
  const line_range = startLine && { start: lines(startLine), end: lines(line) };
  const position = {
    head_sha: commit,
    old_path: path,
    new_path: path,
    position_type: "text",
    ...lines(line),
    line_range,
  };
  const outdated = noteOf({ ...notes[0], body: "changed this line in version 2 of the diff" }, { system: true });
  return {
    individual_note: false,
    notes: [...notes.map((one) => noteOf(one, { type: "DiffNote", position })), outdated],
  };
}

const PARTS = {
  notes: ({ comments }) => comments.map((one) => noteOf(one)).reverse(),
  commits: ({ commits }) =>
    commits
      .map(({ id, message, at, authoredAt }) => ({
        id,
        message,
        committed_date: time(at),
        authored_date: time(authoredAt),
      }))
      .reverse(),
  discussions: ({ comments, reviews, threads, author, createdAt, renames, rewrittenAt }) => [
    ...[
      ...renames.map(({ at, from }) =>
        noteOf({ id: 2, author, at, body: `changed title from **{-${from}-}** to **{+x+}**` }, { system: true }),
      ),
      ...(rewrittenAt
        ? [noteOf({ id: 3, author, at: rewrittenAt, body: "changed the description" }, { system: true })]
        : []),
      noteOf({ id: 1, author, body: "added 1 commit", at: createdAt }, { system: true }),
      ...comments.map((one) => noteOf(one)),
      ...reviews.map((one) =>
        one.state === "APPROVED"
          ? noteOf({ ...one, body: "approved this merge request" }, { system: true })
          : noteOf(one),
      ),
    ].map((one) => ({ individual_note: true, notes: [one] })),
    ...threads.map(threadOf),
  ],
  versions: ({ pushes, head, createdAt }) =>
    [{ at: createdAt, after: pushes[0]?.before ?? head }, ...pushes]
      .map(({ at, after }) => ({ head_commit_sha: after, created_at: time(at) }))
      .reverse(),
  closes_issues: ({ issues }) => [
    { id: "TRACKER-1", title: "Elsewhere" },
    { iid: 1, project_id: 99 },
    ...issues.map((iid) => ({ iid, project_id: PROJECT_ID })),
  ],
};
