import picomatch from "picomatch";

/** Matches paths from the repository's root. A glob that names a folder covers all that is in it. */
export function globMatcher(globs: string[]): (path: string) => boolean {
  const bare = globs.map((glob) => glob.replace(/^\.?\//, "").replace(/\/+$/, "")).filter(Boolean);
  if (bare.length === 0) return () => false;
  const matches = picomatch([...bare, ...bare.map((glob) => `${glob}/**`)], { dot: true });
  return (path) => matches(path);
}

/** A glob that matches just this path. */
export function literalGlob(path: string): string {
  return path.replace(/[*?[\]{}()!+@|]/g, "\\$&");
}
