import { parse } from "yaml";
import type { z } from "zod";
import type { Service } from "../../domain/environment.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { type ConfigTable, listAt, tableAt, textAt, valueAt } from "../project-files/config-files.ts";

type Suggestion = z.input<typeof Service>;

const FILES = /(^|\/)(docker-)?compose([.-][\w.-]+)?\.ya?ml$|^\.github\/workflows\/[^/]+\.ya?ml$|^\.gitlab-ci\.yml$/;

/** By the name of its image: how a server runs without one, given the container's variables. */
const KNOWN: [RegExp, string, (variables: Record<string, string>) => Suggestion][] = [
  [
    /^(postgres(ql)?|postgis|pgvector|timescaledb)$/,
    "postgres",
    (variables) => {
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
  ],
  ...["redis", "valkey"].map((name): (typeof KNOWN)[number] => [
    new RegExp(`^${name}(-stack(-server)?)?$`),
    name,
    () => ({
      start: `${name}-server --port {port} --dir {data}`,
      ready: `${name}-cli -p {port} ping`,
      variables: { REDIS_URL: "redis://127.0.0.1:{port}" },
    }),
  ]),
  [
    /^(mysql|mariadb)$/,
    "mariadb",
    (variables) => {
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
  ],
  [
    /^mongo(db)?$/,
    "mongodb",
    () => ({
      start: "mongod --dbpath {data} --port {port} --nounixsocket",
      ready: "bash -c ': </dev/tcp/127.0.0.1/{port}'",
      variables: { MONGODB_URI: "mongodb://127.0.0.1:{port}" },
    }),
  ],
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
  for (const path of tree.paths.filter((one) => FILES.test(one)).slice(0, 100)) {
    for (const container of containersIn(readYaml(await tree.text(path)))) {
      const image =
        typeof container === "string" ? container : (textAt(container, "image") ?? textAt(container, "name"));
      const name = /([\w.-]+)([:@].*)?$/.exec(
        image
          ?.replace(/\$\{\{.*?\}\}/g, "")
          .split("/")
          .at(-1) ?? "",
      )?.[1];
      if (!name || valueAt(container, "build")) continue;
      const known = KNOWN.find(([pattern]) => pattern.test(name));
      files.add(path);
      if (known) services[known[1]] ??= known[2](variablesOf(container));
      else unknown.add(name);
    }
  }
  return { names: Object.keys(services), services, unknown: [...unknown], files: [...files] };
}

function readYaml(text: string): ConfigTable {
  try {
    return tableAt(parse(text, { logLevel: "error", merge: true }));
  } catch {
    return {};
  }
}

/** Compose has them at the top, GitHub under each of its jobs, and GitLab in a list at either place. */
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
