import { parse } from "yaml";
import type { z } from "zod";
import type { Service } from "../../domain/environment.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { anyOf } from "../patterns.ts";
import { type ConfigTable, listAt, tableAt, textAt, valueAt } from "../project-files/config-files.ts";

type Suggestion = z.input<typeof Service>;

const FILES = anyOf({
  compose: /(^|\/)(docker-)?compose([.-][\w.-]+)?\.ya?ml$/,
  github: /^\.github\/workflows\/[^/]+\.ya?ml$/,
  gitlab: /^\.gitlab-ci\.yml$/,
});

/** Images that code is built or run in. They are no servers. */
const TOOLCHAIN_IMAGES =
  /^(go(lang)?|node|python|pypy|rust|ruby|php|openjdk|eclipse-temurin|maven|gradle|alpine|busybox|debian|ubuntu|docker)$/;

interface KnownServer {
  name: string;
  /** Matches the names of its container images. */
  images: RegExp;
  /** How to run it without a container, given the container's variables. */
  suggest(variables: Record<string, string>): Suggestion;
}

const KNOWN_SERVERS: KnownServer[] = [
  {
    name: "postgres",
    images: /^(postgres(ql)?|postgis|pgvector|timescaledb)$/,
    suggest(variables) {
      const user = variables.POSTGRES_USER ?? "postgres";
      const database = variables.POSTGRES_DB ?? user;
      return {
        setup: `initdb --pgdata {data} --username ${user} --auth trust --no-sync`,
        start: "postgres -D {data} -p {port} -k '' -F",
        ready: "pg_isready --host 127.0.0.1 --port {port}",
        ...(database !== "postgres" && { migrate: `createdb ${database}` }),
        variables: {
          PGHOST: "127.0.0.1",
          PGPORT: "{port}",
          PGUSER: user,
          DATABASE_URL: `postgresql://${user}@127.0.0.1:{port}/${database}`,
        },
      };
    },
  },
  ...["redis", "valkey"].map((name) => ({
    name,
    images: new RegExp(`^${name}(-stack(-server)?)?$`),
    suggest: () => ({
      start: `${name}-server --port {port} --dir {data}`,
      ready: `${name}-cli -p {port} ping`,
      variables: { REDIS_URL: "redis://127.0.0.1:{port}" },
    }),
  })),
  {
    name: "mariadb",
    images: /^(mysql|mariadb)$/,
    suggest(variables) {
      const database = variables.MYSQL_DATABASE ?? variables.MARIADB_DATABASE ?? "test";
      const client = "--host 127.0.0.1 --port {port} --user root";
      return {
        setup: "mariadb-install-db --no-defaults --datadir={data} --auth-root-authentication-method=normal",
        start: "mariadbd --no-defaults --datadir={data} --port={port} --socket={data}/socket",
        ready: `mariadb-admin ${client} ping`,
        migrate: `mariadb ${client} --execute 'create database if not exists ${database}'`,
        variables: { DATABASE_URL: `mysql://root@127.0.0.1:{port}/${database}` },
      };
    },
  },
  {
    name: "mongodb",
    images: /^mongo(db)?$/,
    suggest: () => ({
      start: "mongod --dbpath {data} --port {port} --nounixsocket",
      ready: "bash -c ': </dev/tcp/127.0.0.1/{port}'",
      variables: { MONGODB_URI: "mongodb://127.0.0.1:{port}" },
    }),
  },
];

export interface SuggestedServices {
  names: string[];
  /** For `environment.services`. */
  services: Record<string, Suggestion>;
  /** Images for which no way to run without a container is known. */
  unknown: string[];
  files: string[];
}

/** The servers that a commit's compose and workflow files start. */
export async function suggestServices(tree: Tree): Promise<SuggestedServices> {
  const services: SuggestedServices["services"] = {};
  const unknown = new Set<string>();
  const files = new Set<string>();
  for (const path of tree.paths.filter((file) => FILES.test(file)).slice(0, 100)) {
    for (const container of containersIn(readYaml(await tree.text(path)))) {
      const name = imageNameOf(container);
      if (!name || TOOLCHAIN_IMAGES.test(name) || valueAt(container, "build")) continue;
      const server = KNOWN_SERVERS.find(({ images }) => images.test(name));
      files.add(path);
      if (server) services[server.name] ??= server.suggest(variablesOf(container));
      else unknown.add(name);
    }
  }
  return { names: Object.keys(services), services, unknown: [...unknown], files: [...files] };
}

/** The name of a container's image, without its registry, owner and tag. */
function imageNameOf(container: unknown): string | undefined {
  const image = typeof container === "string" ? container : (textAt(container, "image") ?? textAt(container, "name"));
  const withoutExpressions = (image ?? "").replace(/\$\{\{.*?\}\}/g, "");
  const lastPart = withoutExpressions.split("/").at(-1) ?? "";
  return /([\w.-]+)([:@].*)?$/.exec(lastPart)?.[1];
}

function readYaml(text: string): ConfigTable {
  try {
    return tableAt(parse(text, { logLevel: "error", merge: true }));
  } catch {
    return {};
  }
}

/** Compose lists services at the top, GitHub under each job, and GitLab in an array at either place. */
function containersIn(file: ConfigTable): unknown[] {
  return [file, ...Object.values(tableAt(file, "jobs")), ...Object.values(file)].flatMap((holder) =>
    Array.isArray(valueAt(holder, "services"))
      ? listAt(holder, "services")
      : Object.values(tableAt(holder, "services")),
  );
}

/** Only plain words are kept, since they go into shell lines. */
function variablesOf(container: unknown): Record<string, string> {
  const pairs = ["environment", "env"].flatMap((key) => [
    ...Object.entries(tableAt(container, key)),
    ...listAt(container, key).flatMap((line) => (typeof line === "string" ? [line.split("=")] : [])),
  ]);
  return Object.fromEntries(pairs.filter(([, value]) => typeof value === "string" && /^\w+$/.test(value)));
}
