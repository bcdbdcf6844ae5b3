import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { isFields } from "../common/json.ts";
import { Fault, messageOf, UserError } from "../domain/errors.ts";
import type { NewLabel, Undo, Viewer } from "../index.ts";

const LARGEST_BODY = 64 * 2 ** 20;
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

const errorBody = (code: string, message: string, next = "") => ({ error: { code, message, next } });

/**
 * Refuses requests from other sites, since the store holds the tasks' keys. Another site can make the browser call us,
 * or point its own name at loopback.
 */
const ownPageOnly: MiddlewareHandler = async (context, next) => {
  const { host = "", origin, "sec-fetch-site": site = "same-origin", "content-type": type = "" } = context.req.header();
  if (!LOOPBACK.test(host))
    return context.json(errorBody("wrong-host", "This server answers only to a loopback address."), 403);
  const isOwn = (origin ?? `http://${host}`) === `http://${host}` && site === "same-origin";
  // A form cannot send these types, and a script must ask first.
  if (!/^(GET|HEAD)$/.test(context.req.method) && !(isOwn && /^application\/(json|octet-stream)\b/.test(type)))
    return context.json(errorBody("wrong-origin", "Only this server's own page may write."), 403);
  await next();
  context.header("Cache-Control", "no-store");
  return undefined;
};

/** The library checks the fields. */
async function bodyOf<Body>(context: Context): Promise<Body> {
  const body: unknown = await context.req.json().catch(() => undefined);
  if (isFields(body)) return body as Body;
  throw new UserError("bad-label", "The label is not a JSON object.", "docs/curation.md describes labels.");
}

export function routesFor(viewer: Viewer): Hono {
  const app = new Hono();
  let latest: { revision: string; json: Promise<string> } | undefined;
  app.use(ownPageOnly, secureHeaders({ xFrameOptions: "DENY", strictTransportSecurity: false }));
  app.use(
    bodyLimit({
      maxSize: LARGEST_BODY,
      onError: (context) =>
        context.json(errorBody("too-large", `${context.req.query("name") ?? "It"} is larger than 64 MB.`), 413),
    }),
  );
  app.onError((error, context) => {
    if (error instanceof UserError) return context.json(errorBody(error.code, error.message, error.next), 400);
    const isMissing = error instanceof Fault && error.code === "missing-blob";
    return context.json(errorBody(isMissing ? error.code : "internal-error", messageOf(error)), isMissing ? 404 : 500);
  });

  app.get("/", (context) => context.html(viewer.html()));
  app.get("/api/revision", (context) => context.json(viewer.revision()));
  app.get("/api/page", async (context) => {
    const revision = viewer.revision();
    if (latest?.revision !== revision) latest = { revision, json: viewer.page().then((page) => JSON.stringify(page)) };
    return context.body(await latest.json, 200, { "Content-Type": "application/json" });
  });
  app.get("/api/task", async (context) => {
    const { benchmark = "", task = "" } = context.req.query();
    return context.json(await viewer.task(benchmark, task));
  });
  app.get("/api/blind-task", async (context) => {
    const { benchmark = "", task = "" } = context.req.query();
    return context.json(await viewer.blindTask(benchmark, task));
  });
  app.get("/api/blob", async (context) => context.text(`${await viewer.blob(context.req.query("hash") ?? "")}`));
  app.get("/api/worklist", async (context) => {
    const { benchmark = "", person = "", sample, seed } = context.req.query();
    const number = (text = "") => (/^\d{1,4}$/.test(text) ? Number(text) : undefined);
    return context.json(await viewer.worklist(benchmark, { person, sample: number(sample), seed: number(seed) }));
  });
  app.get("/api/labels", (context) => {
    const lines = viewer.labels(context.req.query("benchmark") ?? "").map((label) => `${JSON.stringify(label)}\n`);
    return context.text(lines.join(""), 200, { "Content-Disposition": 'attachment; filename="labels.jsonl"' });
  });
  app.post("/api/label", async (context) =>
    context.json(viewer.label(context.req.query("benchmark") ?? "", await bodyOf<NewLabel>(context))),
  );
  app.post("/api/undo", async (context) =>
    context.json(viewer.undo(context.req.query("benchmark") ?? "", await bodyOf<Undo>(context))),
  );
  app.post("/api/labels", async (context) => {
    const { benchmark = "", name } = context.req.query();
    return context.json(await viewer.mergeLabels(benchmark, new Uint8Array(await context.req.arrayBuffer()), name));
  });
  return app;
}
