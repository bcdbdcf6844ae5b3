const SYSTEMS = "aix|android|darwin|dragonfly|\\w+bsd|hurd|illumos|ios|js|nacl|plan9|solaris|wasip1|windows|zos";
const MACHINES = "386|arm(64)?|loong64|mips\\w*|ppc64\\w*|riscv64|s390x|wasm";
const USUAL = /^(linux|unix|amd64|cgo|gc|go1\..*)$/;
const FOREIGN = new RegExp(`_(${SYSTEMS}|${MACHINES})(_amd64)?_test\\.go$`);
const OTHERS = new RegExp(
  `^(${SYSTEMS}|${MACHINES}|goexperiment\\..*|ignore|tools|race|[am]san|gccgo|appengine|tinygo)$`,
);

const constraintOf = (text: string) => /^\/\/\s*(?:go:|\+)build (.*)/m.exec(text)?.[1] ?? "";

/** The build tags that a file asks for, less what Go itself sets and what is never meant to be set. */
export function tagsOf(text: string): string[] {
  const words = constraintOf(text).match(/!\(.*?\)|!?[\w.]+/g) ?? [];
  return words.filter((word) => !word.startsWith("!") && !USUAL.test(word) && !OTHERS.test(word));
}

/** Whether a test file is compiled for Linux on x86-64. No real machine is asked, since ids must be the same on all. */
export function isUsuallyBuilt(path: string, text: string, tags: string[]): boolean {
  const written = constraintOf(text).trim();
  // The older form has a space for "or", and a comma for "and".
  const modern = /[&|(]/.test(written) ? written : written.replace(/\s+/g, "||").replaceAll(",", "&&");
  let value = modern
    .replace(/[\w.]+/g, (word) => (USUAL.test(word) || tags.includes(word) ? "1" : "0"))
    .replace(/\s/g, "");
  const all = (part: string) => part.split("&&").every((one) => /^((!!)*1|!(!!)*0)$/.test(one));
  const any = (part: string) => (part.split("||").some(all) ? "1" : "0");
  for (let last = ""; last !== value; ) {
    last = value;
    value = value.replace(/\(([^()]*)\)/g, (_, inner: string) => any(inner));
  }
  return !FOREIGN.test(path) && (value === "" || any(value) === "1");
}
