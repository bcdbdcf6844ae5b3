import type { Fallback, Settings } from "./settings.ts";

/** Applies a fallback. Its hooks, packages, variables and services are added, and its other values replace the old ones. */
export function withFallback<Base extends Pick<Settings, "tests" | "environment">>(
  settings: Base,
  { tests, environment }: Fallback,
): Base {
  return {
    ...settings,
    tests: {
      ...settings.tests,
      ...tests,
      files: tests.files.length > 0 ? tests.files : settings.tests.files,
      hooks: [...settings.tests.hooks, ...tests.hooks],
    },
    environment: {
      ...settings.environment,
      ...environment,
      packages: [...settings.environment.packages, ...environment.packages],
      dated: settings.environment.dated && environment.dated,
      variables: { ...settings.environment.variables, ...environment.variables },
      services: { ...settings.environment.services, ...environment.services },
    },
  };
}
