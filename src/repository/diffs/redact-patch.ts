import { inflateSync } from "node:zlib";
import { diffSections } from "./parse-diff.ts";

const BASE85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const BINARY_HUNK = /^GIT binary patch\n(?:literal|delta) \d+\n((?:.+\n)+)/m;

/** What a patch from git adds: its added lines, the names of its new files, and the content of its binary files. */
export function addedBy(patch: string): string {
  const added: string[] = [];
  redactPatch(patch, (text) => {
    added.push(text);
    return text;
  });
  return added.join("\n");
}

/**
 * Passes all that a patch from git adds through `redact`. The lines that it quotes from the base stay, so it still
 * applies. A binary file that `redact` would change is left out.
 */
export function redactPatch(patch: string, redact: (text: string) => string): string {
  return diffSections(patch)
    .map((section) => redactSection(section, redact))
    .join("");
}

function redactSection(section: string, redact: (text: string) => string): string {
  const bodyAt = section.search(/^(@@ |GIT binary patch$)/m);
  const header = bodyAt < 0 ? section : section.slice(0, bodyAt);
  const body = section.slice(header.length);
  const isNew = /^new file mode /m.test(header);
  const shownHeader = isNew ? header.replace(/(?<=[ "][ab]\/)\S+/g, (path) => redact(path)) : header;
  const binary = body.startsWith("GIT") && BINARY_HUNK.exec(body)?.[1];
  if (binary) {
    const content = inflateSync(decodeBase85(binary)).toString();
    return redact(content) === content ? shownHeader + body : "";
  }
  const lines = body.split("\n").map((line) => (line.startsWith("+") ? `+${redact(line.slice(1))}` : line));
  const shownBody = lines.join("\n");
  // The hash of the file would confirm a guess at what was redacted from it.
  return (shownBody === body ? shownHeader : shownHeader.replace(/^index .*\n/m, "")) + shownBody;
}

/** Each line starts with a letter for the number of its bytes. */
function decodeBase85(lines: string): Buffer {
  const decoded = lines
    .trimEnd()
    .split("\n")
    .map((line) => {
      const bytes = Buffer.alloc(((line.length - 1) / 5) * 4);
      for (let group = 0; 4 * group < bytes.length; group++) {
        const digits = [...line.slice(1 + 5 * group, 6 + 5 * group)];
        const number = digits.reduce((sum, digit) => sum * 85 + BASE85.indexOf(digit), 0);
        bytes.writeUInt32BE(number, 4 * group);
      }
      return bytes.subarray(0, BASE85.indexOf(line.charAt(0)) - BASE85.indexOf("A") + 1);
    });
  return Buffer.concat(decoded);
}
