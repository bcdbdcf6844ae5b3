/** A list that is read a page at a time. Lists inside its items page by themselves. */
export interface GraphqlConnection {
  field: string;
  /** How many items come with its owner. Points are charged by these sizes, not by what is there. */
  first: number;
  filter?: string;
  item: string;
  inner?: Shape;
}

/** What is read of one type of node. */
export interface Shape {
  type: string;
  fields: string;
  connections: GraphqlConnection[];
}

const ACTOR = "{ __typename login }";
const NOTE = `fullDatabaseId author ${ACTOR} body createdAt`;
const RENAME = "... on RenamedTitleEvent { createdAt previousTitle }";
const POST = `number title body createdAt author ${ACTOR}`;

const comments: GraphqlConnection = { field: "comments", first: 50, item: NOTE };
const edits: GraphqlConnection = { field: "userContentEdits", first: 20, item: `editedAt diff editor ${ACTOR}` };

const THREAD: Shape = {
  type: "PullRequestReviewThread",
  fields: "path originalLine originalStartLine diffSide",
  connections: [{ field: "comments", first: 30, item: `${NOTE} publishedAt diffHunk originalCommit { oid }` }],
};

export const PULL: Shape = {
  type: "PullRequest",
  fields: `${POST} updatedAt mergedAt baseRefOid headRefOid mergeCommit { oid } repository { nameWithOwner }`,
  connections: [
    comments,
    edits,
    { field: "labels", first: 20, item: "name" },
    { field: "commits", first: 50, item: "commit { oid message committedDate authoredDate }" },
    { field: "reviews", first: 50, item: `${NOTE} submittedAt state commit { oid }` },
    { field: "reviewThreads", first: 15, item: "", inner: THREAD },
    { field: "closingIssuesReferences", first: 10, item: "number repository { nameWithOwner }" },
    {
      field: "timelineItems",
      first: 50,
      filter: "itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT, RENAMED_TITLE_EVENT]",
      item: `__typename ${RENAME} ... on HeadRefForcePushedEvent { createdAt beforeCommit { oid } afterCommit { oid } }`,
    },
  ],
};

export const ISSUE: Shape = {
  type: "Issue",
  fields: POST,
  connections: [
    comments,
    edits,
    { field: "timelineItems", first: 20, filter: "itemTypes: [RENAMED_TITLE_EVENT]", item: `__typename ${RENAME}` },
  ],
};

const PAGE = "pageInfo { hasNextPage endCursor }";

function selectionOf({ fields, connections }: Shape): string {
  return `id ${fields} ${connections.map((connection) => pageOf(connection, `first: ${connection.first}`)).join(" ")}`;
}

function pageOf({ field, filter = "", item, inner }: GraphqlConnection, range: string): string {
  return `${field}(${range} ${filter}) { ${PAGE} nodes { ${inner ? selectionOf(inner) : item} } }`;
}

export const LIST_QUERY = `query($owner: String!, $name: String!, $after: String) { repository(owner: $owner, name: $name) {
  pullRequests(first: 100, after: $after, states: [MERGED, CLOSED], orderBy: { field: UPDATED_AT, direction: DESC }) {
    ${PAGE} nodes { number updatedAt } } } }`;

export const TICKETS_QUERY = `query($owner: String!, $name: String!, $after: String) { repository(owner: $owner, name: $name) {
  issues(first: 100, after: $after, orderBy: { field: CREATED_AT, direction: DESC }) { ${PAGE} nodes { title body } } } }`;

/** Several pull requests or issues at once, each under the name `n` and its number. */
export function batchQuery(field: string, shape: Shape, numbers: number[]): string {
  const parts = numbers.map((number) => `n${number}: ${field}(number: ${number}) { ...Record }`);
  return `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { ${parts.join(" ")} } }
  fragment Record on ${shape.type} { ${selectionOf(shape)} }`;
}

export function nextPageQuery({ type }: Shape, connection: GraphqlConnection): string {
  const page = pageOf(connection, `first: ${connection.inner ? 50 : 100}, after: $after`);
  return `query($id: ID!, $after: String) { node(id: $id) { ... on ${type} { ${page} } } }`;
}
