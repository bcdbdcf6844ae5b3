import type { Fallback, Settings } from "./settings.ts";

/** Hooks, packages, variables and services are added to. Any other value takes the place of the one that was there. */
export function withFallback<Given extends Pick<Settings, "tests" | "environment">>(
  given: Given,
  { tests, environment }: Fallback,
): Given {
  return {
    ...given,
    tests: {
      ...given.tests,
      ...tests,
      files: tests.files.length > 0 ? tests.files : given.tests.files,
      hooks: [...given.tests.hooks, ...tests.hooks],
    },
    environment: {
      ...given.environment,
      ...environment,
      packages: [...given.environment.packages, ...environment.packages],
      dated: given.environment.dated && environment.dated,
      variables: { ...given.environment.variables, ...environment.variables },
      services: { ...given.environment.services, ...environment.services },
    },
  };
}
