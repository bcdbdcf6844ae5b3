import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buildClientSchema, execute, getNamedType, parse, TypeInfo, validate, visit, visitWithTypeInfo } from "graphql";
import { PROJECT, serving } from "./forge-data.ts";
import { listen } from "./model-server.ts";

const MOST_NODES = 500_000;
const file = new URL("../../node_modules/@octokit/graphql-schema/schema.json", import.meta.url);
const schema = buildClientSchema(JSON.parse(readFileSync(file, "utf8")), { assumeValid: true });

/** GitHub's GraphQL API on loopback: it executes the published schema over `project.pulls` and `project.issues`. */
export async function githubServer(project) {
  const spent = { points: 0 };
  const { requests, handle } = serving(project, async ({ url, body }) => {
    if (url !== "/api/graphql") return { status: 404, body: { message: "Not Found" } };
    const { query, variables } = JSON.parse(body);
    const document = parse(query);
    const invalid = validate(schema, document);
    const size = invalid.length > 0 ? { errors: invalid } : measure(document);
    if (size.errors.length > 0) return { body: { errors: size.errors } };
    spent.points += Math.max(1, Math.round(size.requests / 100));
    const { data, errors } = await execute({ schema, document, variableValues: variables, rootValue: rootOf(project) });
    return {
      body: {
        data,
        errors: errors?.map(({ message, path, originalError }) => ({ type: originalError?.type, path, message })),
      },
    };
  });
  return { requests, spent, ...(await listen(createServer(handle))) };
}

/** The limits that the schema itself does not hold: a page of 1 to 100 on every connection, and 500,000 nodes in all. */
export function measure(document) {
  const size = { errors: [], nodes: 0, requests: 0 };
  const types = new TypeInfo(schema);
  let spreads = 0;
  visit(document, { FragmentSpread: () => void spreads++ });
  const times = [1];
  const isConnection = () => getNamedType(types.getType()).name.endsWith("Connection");
  const Field = {
    enter(field) {
      if (!isConnection()) return;
      const first = Number(field.arguments.find(({ name }) => /^(first|last)$/.test(name.value))?.value.value);
      if (!(first >= 1 && first <= 100))
        size.errors.push({ type: "EXCESSIVE_PAGINATION", message: `${field.name.value} needs a page of 1 to 100.` });
      size.requests += times.at(-1);
      times.push(times.at(-1) * first);
      size.nodes += times.at(-1);
    },
    leave: () => void (isConnection() && times.pop()),
  };
  visit(document, visitWithTypeInfo(types, { Field, FragmentDefinition: () => void times.push(spreads) }));
  if (size.nodes > MOST_NODES)
    size.errors.push({ type: "MAX_NODE_LIMIT_EXCEEDED", message: `The query asks for ${size.nodes} nodes.` });
  return size;
}

const notFound = (what) => Object.assign(new Error(`Could not resolve to ${what}.`), { type: "NOT_FOUND" });

function page(items, { first, after }) {
  const start = Number(after ?? 0);
  const end = Math.min(items.length, start + first);
  return {
    nodes: items.slice(start, end),
    pageInfo: { hasNextPage: end < items.length, endCursor: end > start ? String(end) : null },
  };
}

const paged = (items) => (range) => page(items, range);
const actor = (author) => author && { __typename: author.isBot ? "Bot" : "User", login: author.login };
const commit = (oid) => oid && { oid };
const said = ({ id, author, body, at }) => ({
  fullDatabaseId: id,
  author: actor(author),
  body,
  createdAt: at,
  publishedAt: at,
});

function postOf(__typename, post) {
  const events = [
    ...post.renames.map(({ at, from }) => ({
      __typename: "RenamedTitleEvent",
      type: "RENAMED_TITLE_EVENT",
      createdAt: at,
      previousTitle: from,
    })),
    ...(post.pushes ?? []).map(({ at, before, after }) => ({
      __typename: "HeadRefForcePushedEvent",
      type: "HEAD_REF_FORCE_PUSHED_EVENT",
      createdAt: at,
      beforeCommit: commit(before),
      afterCommit: commit(after),
    })),
    { __typename: "ClosedEvent", type: "CLOSED_EVENT", createdAt: post.createdAt },
  ].sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  return {
    ...post,
    __typename,
    id: `${__typename} ${post.number}`,
    author: actor(post.author),
    comments: paged(post.comments.map(said)),
    userContentEdits: paged(
      post.edits.map(({ at, editor, body }) => ({ editedAt: at, editor: actor(editor), diff: body })).reverse(),
    ),
    timelineItems: ({ itemTypes, ...range }) =>
      page(
        events.filter(({ type }) => itemTypes?.includes(type) ?? true),
        range,
      ),
  };
}

function threadOf(pull, index) {
  const { path, line, startLine, side, commit: oid, hunk, notes } = pull.threads[index];
  return {
    __typename: "PullRequestReviewThread",
    id: `Thread ${pull.number} ${index}`,
    path,
    originalLine: line,
    originalStartLine: startLine,
    diffSide: side === "old" ? "LEFT" : "RIGHT",
    comments: paged(notes.map((one) => ({ ...said(one), diffHunk: hunk, originalCommit: commit(oid) }))),
  };
}

function pullOf(pull, nameWithOwner) {
  const elsewhere = { number: 1, repository: { nameWithOwner: "other/project" } };
  const pending = { ...said({ id: "1", author: null, body: "A draft", at: pull.createdAt }), state: "PENDING" };
  return {
    ...postOf("PullRequest", pull),
    baseRefOid: pull.base,
    headRefOid: pull.head,
    mergeCommit: commit(pull.merge),
    repository: { nameWithOwner },
    labels: paged(pull.labels.map((name) => ({ name }))),
    commits: paged(
      pull.commits.map(({ id, message, at, authoredAt }) => ({
        commit: { oid: id, message, committedDate: at, authoredDate: authoredAt },
      })),
    ),
    reviews: paged([
      ...pull.reviews.map((one) => ({
        ...said(one),
        submittedAt: one.at,
        state: one.state,
        commit: commit(one.commit),
      })),
      pending,
    ]),
    reviewThreads: paged(pull.threads.map((_, index) => threadOf(pull, index))),
    closingIssuesReferences: paged([
      elsewhere,
      ...pull.issues.map((number) => ({ number, repository: { nameWithOwner } })),
    ]),
  };
}

function byCreation(list, direction) {
  const sorted = list.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));
  return direction === "DESC" ? sorted.reverse() : sorted;
}

function rootOf({ pulls, issues = [], name: own = PROJECT }) {
  const find = (list, number) => {
    const found = list.find((one) => one.number === Number(number));
    if (!found) throw notFound(`a record with the number ${number}`);
    return found;
  };
  const stateOf = ({ isOpen, mergedAt }) => {
    if (isOpen) return "OPEN";
    return mergedAt ? "MERGED" : "CLOSED";
  };
  const repository = {
    pullRequest: ({ number }) => pullOf(find(pulls, number), own),
    issue: ({ number }) => postOf("Issue", find(issues, number)),
    issues: ({ orderBy, ...range }) =>
      page(
        byCreation(issues, orderBy?.direction).map((one) => postOf("Issue", one)),
        range,
      ),
    pullRequests({ states, orderBy, ...range }) {
      const listed = pulls.filter((one) => states?.includes(stateOf(one)) ?? true);
      if (orderBy?.field === "UPDATED_AT") listed.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
      return page(orderBy?.direction === "DESC" ? listed.reverse() : listed, range);
    },
  };
  return {
    repository({ owner, name }) {
      if (`${owner}/${name}` !== own) throw notFound(`a Repository with the name '${owner}/${name}'`);
      return repository;
    },
    node({ id }) {
      const [type, number, index] = id.split(" ");
      if (type === "Thread") return threadOf(find(pulls, number), Number(index));
      return type === "Issue" ? repository.issue({ number }) : repository.pullRequest({ number });
    },
  };
}
