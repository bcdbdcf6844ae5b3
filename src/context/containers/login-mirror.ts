import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { currentLogin, saveLogin } from "../../agents/hosting/login-copy.ts";
import type { Login } from "../../agents/programs/program.ts";
import { hashData } from "../../common/hash.ts";
import type { Fields } from "../../common/json.ts";
import type { Peer } from "../../pipeline/queues/container/peer.ts";
import type { HostCalls } from "./calls.ts";

const SYNC_MS = 300;

const isSame = (a: Fields | undefined, b: Fields | undefined) => hashData(a ?? null) === hashData(b ?? null);

/** In the container: keeps a program's login file the same as the user's, since a refresh on one side ends the other's token. */
export class LoginMirror {
  /** The login as it was when both sides were last the same. */
  private synced: Fields | undefined;
  private last = Promise.resolve();

  constructor(
    private readonly program: string,
    private readonly file: NonNullable<Login["file"]>,
    private readonly host: Peer<HostCalls>,
  ) {
    mkdirSync(dirname(file.path()), { recursive: true });
    // A failure shows at the end of the job, which syncs too.
    setInterval(() => this.sync().catch(() => {}), SYNC_MS).unref();
  }

  sync(): Promise<void> {
    this.last = this.last.catch(() => {}).then(() => this.exchange());
    return this.last;
  }

  private async exchange(): Promise<void> {
    const now = currentLogin(this.file);
    const users = await this.host.call("syncLogin", { program: this.program, before: this.synced, now });
    const isUnchanged = isSame(currentLogin(this.file), now);
    if (users && isUnchanged && !isSame(users, now)) saveLogin(this.file, users);
    if (isUnchanged || isSame(users, now)) this.synced = users;
  }
}
