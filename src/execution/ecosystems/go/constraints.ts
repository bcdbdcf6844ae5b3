const OPERATING_SYSTEMS =
  "aix|android|darwin|dragonfly|\\w+bsd|hurd|illumos|ios|js|nacl|plan9|solaris|wasip1|windows|zos";
const ARCHITECTURES = "386|arm(64)?|loong64|mips\\w*|ppc64\\w*|riscv64|s390x|wasm";
const DEFAULT_TAG = /^(linux|unix|amd64|cgo|gc|go1\..*)$/;
const OTHER_PLATFORM_FILE = new RegExp(`_(${OPERATING_SYSTEMS}|${ARCHITECTURES})(_amd64)?_test\\.go$`);
const NEVER_SET_TAG = new RegExp(
  `^(${OPERATING_SYSTEMS}|${ARCHITECTURES}|goexperiment\\..*|ignore|tools|race|[am]san|gccgo|appengine|tinygo)$`,
);

const constraintOf = (text: string) => /^\/\/\s*(?:go:|\+)build (.*)/m.exec(text)?.[1] ?? "";

/** The build tags that a file asks for, without those that Go itself sets and those that are never meant to be set. */
export function tagsOf(text: string): string[] {
  const words = constraintOf(text).match(/!\(.*?\)|!?[\w.]+/g) ?? [];
  return words.filter((word) => !word.startsWith("!") && !DEFAULT_TAG.test(word) && !NEVER_SET_TAG.test(word));
}

/**
 * Whether a test file is compiled for Linux on x86-64. The real platform is ignored, since ids must be the same on all.
 */
export function isUsuallyBuilt(path: string, text: string, tags: string[]): boolean {
  const written = constraintOf(text).trim();
  // The older form has a space for "or", and a comma for "and".
  const modern = /[&|(]/.test(written) ? written : written.replace(/\s+/g, "||").replaceAll(",", "&&");
  const isSet = (tag: string) => DEFAULT_TAG.test(tag) || tags.includes(tag);
  const expression = modern.replace(/[\w.]+/g, (tag) => (isSet(tag) ? "1" : "0")).replace(/\s/g, "");
  return !OTHER_PLATFORM_FILE.test(path) && isTrue(expression);
}

/**
 * Evaluates an expression of `0`, `1`, `!`, `&&`, `||` and parentheses, from the inside out. An empty one is true.
 */
function isTrue(expression: string): boolean {
  const isTrueLiteral = (literal: string) => /^((!!)*1|!(!!)*0)$/.test(literal);
  const isTrueFlat = (flat: string) => flat.split("||").some((term) => term.split("&&").every(isTrueLiteral));
  const reduced = expression.replace(/\(([^()]*)\)/g, (_, inner: string) => (isTrueFlat(inner) ? "1" : "0"));
  if (reduced !== expression) return isTrue(reduced);
  return expression === "" || isTrueFlat(expression);
}
