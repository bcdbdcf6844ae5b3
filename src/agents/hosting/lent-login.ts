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
  return Boolean((variable && process.env[variable]) || (file && loginIn(readUsers(file), file)));
}

/**
 * Lends the user's login to one attempt, as a copy that holds nothing else. A refresh spends the old token,
 * so `sync` carries a refreshed login back to the user's file, and from there to every other attempt's copy.
 */
export class LentLogin implements Disposable {
  /** The user's login changed while this attempt held a copy, so a refusal may be of the old token only. */
  wasOvertaken = false;
  private endRefresh = () => {};
  private agreed: Fields | undefined;

  constructor(
    private readonly login: Login,
    private readonly home: HomeFiles,
    private readonly secrets: Secrets,
  ) {}

  /** Puts the login in place, and returns the variables that go with it. */
  async lend(): Promise<Record<string, string>> {
    const { variable = "", file } = this.login;
    const token = process.env[variable];
    if (token) this.secrets.add(token);
    if (token || !file) return token ? { [variable]: token } : {};
    await this.awaitTurn(file);
    this.agree(loginIn(readUsers(file), file) ?? {});
    await this.home.create({ [file.inHome]: JSON.stringify(this.agreed) });
    return {};
  }

  sync(): void {
    const { agreed, home } = this;
    const { file } = this.login;
    if (!file || !agreed) return;
    const whole = readUsers(file);
    const users = loginIn(whole, file);
    const lent = loginIn(parseJson(home.text(file.inHome)), file);
    if (lent) this.keepSecret(lent);
    if (users && hashData(users) !== hashData(agreed)) {
      this.wasOvertaken = true;
      this.agree(users);
      home.overwrite(file.inHome, JSON.stringify(users));
    } else if (users && lent && hashData(lent) !== hashData(agreed)) {
      if (!isRefresh(agreed, lent, file)) return;
      const path = realpathSync(file.path());
      writeFileSync(`${path}.before-refresh`, JSON.stringify(whole, null, 2), { mode: 0o600 });
      writeFileSync(`${path}.${process.pid}`, JSON.stringify({ ...whole, ...lent }, null, 2), { mode: 0o600 });
      renameSync(`${path}.${process.pid}`, path);
      this.agree(lent);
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
    if ((file.expiresAt?.(readUsers(file)) || Number.POSITIVE_INFINITY) > Date.now() + REFRESH_MARGIN_MS) return;
    const refresh = new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, LONGEST_REFRESH_MS);
      this.endRefresh = () => resolve(clearTimeout(timer));
    });
    refreshes.set(
      path,
      refresh.finally(() => refreshes.delete(path)),
    );
  }

  private agree(login: Fields): void {
    this.agreed = login;
    this.keepSecret(login);
  }

  private keepSecret(login: Fields): void {
    for (const [name, value] of Object.entries(login)) {
      if (isFields(value)) this.keepSecret(value);
      else if (typeof value === "string" && /token$/i.test(name)) this.secrets.add(value);
    }
  }
}

/** Anything in the sandbox can write to the copy, a project's own tests included. */
function isRefresh(before: Fields, after: Fields, { identity = [], tokens, expiresAt }: LoginFile): boolean {
  return (
    identity.every((path) => valueAt(after, path) === valueAt(before, path)) &&
    tokens.every((path) => 2 * textAt(after, path).length >= textAt(before, path).length) &&
    (!expiresAt || expiresAt(after) > Math.max(expiresAt(before), Date.now()))
  );
}

function readUsers(file: LoginFile): Fields {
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
