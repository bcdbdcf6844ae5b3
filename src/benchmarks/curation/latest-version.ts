import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";

/** The benchmark of that name, if it takes labels. */
export function latestVersionOf(context: Context, name: string): Benchmark {
  const benchmark = context.benchmark(name);
  if (context.store.latestVersion(benchmark.name) === benchmark.version) return benchmark;
  throw new UserError(
    "old-version",
    `"${name}" is not the latest version, so it takes no labels.`,
    `Name "${benchmark.name}".`,
  );
}
