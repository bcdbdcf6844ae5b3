import { stripVTControlCharacters } from "node:util";

/** Text from repositories and agents must not be able to steer the terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}
