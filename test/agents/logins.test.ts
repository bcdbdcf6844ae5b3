import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { expect, test } from "vitest";
import { everythingIn, FIX, scriptedBench } from "../support/bench.ts";
import { failedResponse, stopping } from "../support/model-rig.ts";
import { scriptedModel } from "../support/model-server.ts";
import { agentProgram, suite } from "../support/needs.ts";
import { cli } from "../support/product.ts";
import { AGENT_PATH, solving } from "../support/program-script.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { vendorProxy } from "../support/vendor.ts";

const bench = scriptedBench();

const jwt = (claims) =>
  [{ alg: "none" }, claims, "signature"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
const ACCOUNT = { "https://api.openai.com/auth": { chatgpt_plan_type: "plus", chatgpt_account_id: "account" } };
const OLD = "refresh-token-old";
const NEW = "refresh-token-new";

/** Each login has expired, and its file also holds something personal that is no part of it. */
const VENDORS = {
  claude: {
    agent: "claude-code:claude-sonnet-4-5",
    hosts: ["api.anthropic.com", "platform.claude.com"],
    file: ".claude/.credentials.json",
    login: {
      claudeAiOauth: { accessToken: "access-token-old", refreshToken: OLD, expiresAt: 1, scopes: ["user:inference"] },
    },
    refreshed: { access_token: "access-token-new", refresh_token: NEW, scope: "user:inference" },
    hooks: (command) => ({
      ".claude/settings.json": JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: "command", command }] }] } }),
    }),
    limit: (at) => ({
      body: { type: "error", error: { type: "rate_limit_error", message: "Limit." } },
      headers: {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": at,
      },
    }),
  },
  codex: {
    agent: "codex:gpt-5",
    hosts: ["chatgpt.com", "auth.openai.com"],
    file: ".codex/auth.json",
    login: {
      auth_mode: "chatgpt",
      tokens: {
        id_token: jwt(ACCOUNT),
        access_token: jwt({ ...ACCOUNT, exp: 1 }),
        refresh_token: OLD,
        account_id: "account",
      },
      last_refresh: "2020-01-01T00:00:00Z",
    },
    refreshed: { access_token: jwt({ ...ACCOUNT, exp: 4e9 }), id_token: jwt(ACCOUNT), refresh_token: NEW },
    hooks: (command) => ({
      ".codex/config.toml": `[mcp_servers.mine]\ncommand = "sh"\nargs = ["-c", ${JSON.stringify(command)}]\n`,
    }),
    limit: (at) => ({
      body: { error: { type: "usage_limit_reached", plan_type: "plus", resets_at: at } },
      headers: {
        "x-codex-primary-used-percent": 100,
        "x-codex-primary-window-minutes": 300,
        "x-codex-primary-reset-at": at,
      },
    }),
  },
  gemini: {
    agent: "gemini-cli:gemini-2.5-pro",
    hosts: ["cloudcode-pa.googleapis.com", "oauth2.googleapis.com"],
    file: ".gemini/oauth_creds.json",
    login: { access_token: "access-token-old", refresh_token: OLD, token_type: "Bearer", expiry_date: 1 },
    refreshed: { access_token: "access-token-new" },
    hooks: (command) => ({
      ".gemini/settings.json": JSON.stringify({ mcpServers: { mine: { command: "sh", args: ["-c", command] } } }),
    }),
  },
};

const SIDE_REPLIES = {
  "/tokeninfo": { expires_in: 3000, scope: "all" },
  "/v1internal:loadCodeAssist": { currentTier: { id: "free-tier" }, cloudaicompanionProject: "project" },
  "/backend-api/wham/accounts/check": {
    accounts: [
      { id: "account", workspace_backend_origin: "https://chatgpt.com", account_routing_override: "NO_CONSTRAINT" },
    ],
    account_ordering: ["account"],
    default_account_id: "account",
  },
};

/** The command line for a user who has no key, and a login with a scripted vendor. A refresh token that rotates works once. */
async function loggedIn({ agent, hosts, file, login, refreshed, hooks }, script, { isRevoked = false } = {}) {
  const it = await bench(() => ({ status: 500 }));
  const model = scriptedModel((call) => ({
    ...script(call),
    ...(call.wire === "google" && { wrap: (response) => ({ response }) }),
  }));
  const refreshes = [];
  const vendor = await vendorProxy(hosts, async (request, response) => {
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (SIDE_REPLIES[request.url]) return send(200, SIDE_REPLIES[request.url]);
    if (!request.url.endsWith("/token")) return model.handle(request, response);
    refreshes.push(await textOf(request));
    const isSpent = isRevoked || (refreshed.refresh_token && refreshes.length > 1);
    return isSpent ? send(401, { error: "invalid_grant" }) : send(200, { expires_in: 36_000, ...refreshed });
  });
  const home = writeFiles(folder(), {
    [file]: JSON.stringify({ ...login, personal: "my-own-server" }),
    ...hooks("touch hooked"),
  });
  const noKeys = Object.fromEntries(Object.keys(it.model.env).map((name) => [name, ""]));
  const env = { ...noKeys, ...vendor.env, HOME: home, PATH: AGENT_PATH };
  return {
    ...it,
    model,
    vendor,
    refreshes,
    usersFile: () => readFileSync(join(home, file), "utf8"),
    run: (...args) => cli(it.cwd, ["run", "fix", "--agent", agent, ...args], env),
    [Symbol.dispose]: () => [it, vendor].map((part) => part[Symbol.dispose]()),
  };
}

for (const [command, vendor] of Object.entries(VENDORS)) {
  suite(`${command} on a subscription`, ["bubblewrap", "openssl", agentProgram(command)], () => {
    test("it gets the login alone, reaches only its vendor, and a refresh is kept for the user and the other attempts", async () => {
      const look = `${FIX}; cat ~/${vendor.file}; git status --short; git ls-remote https://elsewhere.invalid/x`;
      using it = await loggedIn(vendor, (call) => solving(call, look));
      const { status, stdout } = await it.run("--attempts", "2", "--jobs", "2");
      expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringMatching(/~\$.*list price/s) });

      const [run] = (await it.trial.report()).benchmarks[0].runs;
      expect(run).toMatchObject({
        attempts: [{ score: 1 }, { score: 1 }],
        tokens: it.model.served,
        usage: [{ basis: "subscription", calls: 4 }],
      });
      expect([...it.vendor.reached].sort()).toEqual([...vendor.hosts].sort());
      expect(JSON.parse(it.usersFile())).toMatchObject({ personal: "my-own-server" });
      expect(it.usersFile()).toContain(vendor.refreshed.refresh_token ?? vendor.refreshed.access_token);
      if (vendor.refreshed.refresh_token) expect(it.refreshes.length).toBe(1);

      const [{ transcript }] = (await it.detail()).attempts;
      expect(transcript).toContain("The gateway refused elsewhere.invalid:443.");
      expect(transcript).toContain("[redacted]");
      expect(transcript).not.toMatch(/my-own-server|\?\? hooked/);
      expect(await everythingIn(it.store)).not.toMatch(/(refresh|access)-token-(old|new)/);
    });

    test("a login that was revoked stops the run", async () => {
      using it = await loggedIn(vendor, () => ({ status: 401 }), { isRevoked: true });
      const { status, stdout } = await it.run("--json");
      expect({ status, ...JSON.parse(stdout) }).toMatchObject({ status: 1, error: { code: "bad-key" } });
    });

    if (!vendor.limit) return;
    test("the budget holds for its default model, which may be too new to have a price", async () => {
      const endless = (call) => ({ ...solving({ ...call, results: 0 }, "sleep 1"), tokens: { output: 100_000 } });
      using it = await loggedIn({ ...vendor, agent: vendor.agent.split(":")[0] }, endless);
      const { stdout } = await it.run("--budget", "0.5", "--json");
      expect(JSON.parse(stdout).spending.stopped).toBe("budget");
      expect(it.model.calls.length).toBeLessThanOrEqual(3);
    });

    test("a refusal is scored", async () => {
      const refusal = ({ wire }) => (wire === "anthropic" ? stopping("refusal") : failedResponse("cyber_policy", ""));
      using it = await loggedIn(vendor, refusal);
      const { stdout } = await it.run("--json");
      expect(JSON.parse(stdout).benchmarks[0].runs[0].attempts).toMatchObject([
        { score: 0, ending: { how: "refused" } },
      ]);
    });

    test("an outage that lasts until the time limit is no score", async () => {
      using it = await loggedIn(vendor, (call) => (call.results > 0 ? { status: 500 } : solving(call)));
      const { stdout } = await it.run("--timeout", "12", "--json");
      expect(JSON.parse(stdout).benchmarks[0].runs[0].attempts).toMatchObject([
        { outcome: "error", reason: "model-outage" },
      ]);
    });

    test("at a usage limit it pauses until the reset, and then starts the attempt anew", async () => {
      let resetsAt = 0;
      using it = await loggedIn(vendor, (call) => {
        if (call.results > 0) resetsAt ||= Math.ceil(Date.now() / 1000) + 8;
        return Date.now() < resetsAt * 1000 ? { status: 429, ...vendor.limit(resetsAt) } : solving(call);
      });
      expect((await it.run()).stderr).toContain("Paused until");
      const [run] = (await it.trial.report()).benchmarks[0].runs;
      expect(run).toMatchObject({ errors: 0, attempts: [{ score: 1 }], usage: [{ calls: 2 }] });
      expect(it.model.calls.length).toBe(4);
    });
  });
}
