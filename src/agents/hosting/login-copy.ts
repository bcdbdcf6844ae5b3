import { readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { hashData } from "../../common/hash.ts";
import { type Fields, fieldsAt, isFields, parseJson, textAt, valueAt } from "../../common/json.ts";
import type { Secrets } from "../../system/secrets.ts";
import type { Login } from "../programs/program.ts";
import type { HomeFiles } from "./home-files.ts";

type LoginFile = NonNullable<Login["file"]>;

/** Programs refresh a token this long before it expires. */
const REFRESH_MARGIN_MS = 5 * 60_000;
const LONGEST_REFRESH_MS = 30_000;

/** For each of the user's files, the refresh that one attempt is about to make. */
const refreshes = new Map<string, Promise<void>>();

export function hasLogin({ variable, file }: Login): boolean {
  return Boolean((variable && process.env[variable]) || (file && currentLogin(file)));
}

/** The login in the user's file, and nothing else of that file. */
export function currentLogin(file: LoginFile): Fields | undefined {
  return loginIn(readUserFile(file), file);
}

/** For a container's copy of the user's file. */
export function saveLogin(file: LoginFile, login: Fields): void {
  writeFileSync(file.path(), JSON.stringify(login), { mode: 0o600 });
}

/**
 * Takes a container's login into the user's file, if it was refreshed there and the user's is still as it was `before`.
 * Returns the user's login as it then is.
 */
export function exchangeLogin(login: Login | undefined, before: Fields | undefined, now: Fields | undefined) {
  const file = login?.file;
  if (!file) return undefined;
  const users = currentLogin(file);
  if (!users || !before || !now) return users;
  const wasRefreshed = hashData(users) === hashData(before) && hashData(now) !== hashData(before);
  if (wasRefreshed) saveRefreshed(file, readUserFile(file), now);
  return wasRefreshed ? now : users;
}

/**
 * One attempt's copy of the user's login, which holds nothing else of the user's file. A refresh invalidates the old
 * token, so `sync` writes a refreshed login back to the user's file, and from there to every other attempt's copy.
 */
export class LoginCopy implements Disposable {
  /** The user's login changed while this attempt held a copy, so a refusal may be of the old token only. */
  wasReplaced = false;
  private endRefresh = () => {};
  /** The login as it was when the user's file and the copy were last the same. */
  private synced: Fields | undefined;

  constructor(
    private readonly login: Login,
    private readonly home: HomeFiles,
    private readonly secrets: Secrets,
  ) {}

  /** Puts the login in place, and returns the variables that go with it. */
  async install(): Promise<Record<string, string>> {
    const { variable = "", file } = this.login;
    const token = process.env[variable];
    if (token) {
      this.secrets.add(token);
      return { [variable]: token };
    }
    if (!file) return {};
    await this.awaitTurn(file);
    this.markSynced(currentLogin(file) ?? {});
    await this.home.create({ [file.inHome]: JSON.stringify(this.synced) });
    return {};
  }

  sync(): void {
    const { synced, home } = this;
    const { file } = this.login;
    if (!file || !synced) return;
    const userFile = readUserFile(file);
    const userLogin = loginIn(userFile, file);
    const copy = loginIn(parseJson(home.text(file.inHome)), file);
    if (copy) this.keepSecret(copy);
    if (!userLogin) return;
    if (hashData(userLogin) !== hashData(synced)) {
      this.wasReplaced = true;
      this.markSynced(userLogin);
      home.overwrite(file.inHome, JSON.stringify(userLogin));
    } else if (copy && hashData(copy) !== hashData(synced) && isRefresh(synced, copy, file)) {
      saveRefreshed(file, userFile, copy);
      this.markSynced(copy);
      this.endRefresh();
    }
  }

  [Symbol.dispose](): void {
    this.endRefresh();
  }

  /** Attempts that start together on an expired login would all spend the same refresh token. One goes first. */
  private async awaitTurn(file: LoginFile): Promise<void> {
    const path = file.path();
    while (refreshes.has(path)) await refreshes.get(path);
    const expiresAt = file.expiresAt?.(readUserFile(file)) || Number.POSITIVE_INFINITY;
    if (expiresAt > Date.now() + REFRESH_MARGIN_MS) return;
    const refresh = new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, LONGEST_REFRESH_MS);
      this.endRefresh = () => resolve(clearTimeout(timer));
    });
    refreshes.set(
      path,
      refresh.finally(() => refreshes.delete(path)),
    );
  }

  private markSynced(login: Fields): void {
    this.synced = login;
    this.keepSecret(login);
  }

  private keepSecret(login: Fields): void {
    for (const [name, value] of Object.entries(login)) {
      if (isFields(value)) this.keepSecret(value);
      else if (typeof value === "string" && /token$/i.test(name)) this.secrets.add(value);
    }
  }
}

/** Replaces the login in the user's file in one step, and keeps a backup. */
function saveRefreshed(file: LoginFile, before: Fields, login: Fields): void {
  const path = realpathSync(file.path());
  const temporary = `${path}.${process.pid}`;
  writeFileSync(`${path}.before-refresh`, JSON.stringify(before, null, 2), { mode: 0o600 });
  writeFileSync(temporary, JSON.stringify({ ...before, ...login }, null, 2), { mode: 0o600 });
  renameSync(temporary, path);
}

/** Whether a change looks like a real refresh. Anything in the sandbox can write to the copy, a project's tests included. */
function isRefresh(before: Fields, after: Fields, { identity = [], tokens, expiresAt }: LoginFile): boolean {
  return (
    identity.every((path) => valueAt(after, path) === valueAt(before, path)) &&
    tokens.every((path) => 2 * textAt(after, path).length >= textAt(before, path).length) &&
    (!expiresAt || expiresAt(after) > Math.max(expiresAt(before), Date.now()))
  );
}

function readUserFile(file: LoginFile): Fields {
  try {
    return fieldsAt(parseJson(readFileSync(file.path(), "utf8")), "");
  } catch {
    return {};
  }
}

/** The fields that make up the login, if it has all its tokens. */
function loginIn(json: unknown, { fields, tokens }: LoginFile): Fields | undefined {
  if (!tokens.every((path) => textAt(json, path))) return undefined;
  return Object.fromEntries(Object.entries(fieldsAt(json, "")).filter(([name]) => fields.includes(name)));
}
