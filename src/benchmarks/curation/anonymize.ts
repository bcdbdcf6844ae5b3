import { isFields, parseJson } from "../../common/json.ts";
import { withoutThinking } from "../../common/without-thinking.ts";
import type { Block } from "../../domain/block.ts";

const PLACEHOLDER = "[name]";

const TOOLS = [
  "codex",
  "copilot",
  "openhands",
  "opencode",
  "aider",
  "(?:mini-)?swe-agent",
  "windsurf",
  "cline",
  "devin",
  "coderabbit(?:ai)?",
  "qodo",
  "codium(?:ai)?",
  "pr-agent",
  "greptile",
  "bugbot",
  "korbit",
  "sourcery",
  "codeant",
  "cursor[ -]?(?:agent|ai|cli)",
  "cursor\\.(?:com|sh)",
  "gitlab ?duo",
  "amazon q",
];
const MODELS = [
  "claude",
  "sonnet",
  "opus",
  "haiku",
  "chatgpt",
  "gpt",
  "o[134]-(?:mini|pro|preview)",
  "gemini",
  "gemma",
  "grok",
  "qwen",
  "deepseek",
  "llama",
  "mistral",
  "mixtral",
  "codestral",
  "devstral",
  "kimi",
  "glm",
];
const MAKERS = ["anthropic", "openai", "deepmind", "xai", "moonshot"];
/** These are also ordinary words, so they count only where a text is signed. */
const ORDINARY_NAMES = ["cursor", "amp", "jules", "goose", "ellipsis", "cubic", "google", "an? (?:AI|LLM)", "AI"];

const VARIANT_WORD = String.raw`(?:code|cli|assist|merge|pro|flash|mini|sonnet|opus|haiku|v?\d+(?:\.\d+)*)`;
/** What may follow a name: `-4.1-mini`, `2.5`, ` Code`, ` 2.5 Pro`. */
const VARIANT = String.raw`\d*(?:[-.]\w+)*(?: ${VARIANT_WORD}\b)*`;
/** In JSON text, the `n` of a line break may stand right before a word. */
const WORD_START = String.raw`(?:(?<![\p{L}\p{N}_])|(?<=\\n))`;
const WORD_END = String.raw`(?![\p{L}\p{N}_])`;
/** Markup, dashes and emoji. */
const DECORATION = String.raw`(?:<[^<>\n]{1,200}>|[^\p{L}\p{N}\n<]){0,20}`;

const HIDDEN_MARKUP = /<!--[\s\S]*?-->|<img\b[^<>]*>|!\[[^\]\n]*\]\([^)\n]*\)/u;
const CODE = /```[\s\S]*?```|`[^`\n]+`/u;
const CODE_OR_MARKUP = new RegExp(`(${CODE.source})|(?:(?:${HIDDEN_MARKUP.source}) *)+`, "gu");
const ADDRESS = /\bhttps?:\/\/[^\s<>)"\\]+|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+\.[\w.-]+/g;
const BOT_LOGIN = /(?<![\w-])@?[\w-]{1,64}\[bot\]/gi;
const WORKSPACE = "/work/repo/";

const TRAILER = new RegExp(`^${DECORATION}(?:co-authored|signed-off|reviewed|generated|assisted)-by:`, "iu");
const SIGNED = "(?:auto-?)?generated|written|created|made|built|produced|prepared|posted|powered|reviewed|answered";
const SIGNED_TEXT = "(?:(?:this )?(?:code )?(?:answer|review|response|reply|comment|summary) (?:(?:was|is) )?)?";
const FOOTER_START = `${SIGNED_TEXT}(?:automatically )?(?:${SIGNED}|review|summary)(?: automatically)? (?:with|by|using|via)`;
const FIELD_START = "(?:model|agent|tool|reviewer|author|assistant):";
const FOOTER_VERB = "(?:Generated|Powered|Reviewed|Answered) (?:with|by|using)";
const MARKDOWN_LINK = String.raw`\[[^\]]+\]\(http\S+\)`;
const CAPITALISED_WORDS = String.raw`\p{Lu}\S*(?: [\p{Lu}\dv]\S*){0,3}`;
/** A footer of a tool that we do not know: a few words or a link, and nothing else on the line. */
const ANY_FOOTER = new RegExp(
  `^${DECORATION}${FOOTER_VERB} (?:${MARKDOWN_LINK}|${CAPITALISED_WORDS})${DECORATION}$`,
  "u",
);
/** How many characters on either side of some markup are searched for the words of a sentence. */
const NEARBY = 40;
const LONGEST_SIGNATURE = 300;

const AUTHOR_WORDS = "tool|model|agent|bot|author|reviewer|user|login|provider|generator|generated_?(?:by|with)";
const RUN_WORDS = "session|uuid|(?:model_?)?usage|total_cost_usd";
/** Fields of a JSON answer that describe its author or its run. */
const AUTHOR_FIELD = new RegExp(`^(?:${AUTHOR_WORDS}|${RUN_WORDS})(?:_?(?:name|id|version))?$`, "i");

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** A pattern for a name whose parts are joined in any way, so that `acme-reviewer` also finds "Acme Reviewer". */
function anySpelling(name: string): string {
  const parts = name.split(/(?<=[\p{L}\p{N}])[-_. ](?=[\p{L}\p{N}])/u);
  return parts.map(escaped).join("[-_. ]?");
}

/** A field such as `model` or `user` is part of the answer if it holds a sentence. */
function describesAuthor(field: string, value: unknown): boolean {
  const words = typeof value === "string" ? value.trim().split(/\s+/) : [];
  const isSentence = words.length >= 3 && words.some((word) => /^\p{Ll}+$/u.test(word));
  return AUTHOR_FIELD.test(field) && !isSentence;
}

/** Removes from a submission whatever shows who wrote it, for people who judge it blind. */
export class Anonymizer {
  private readonly name: RegExp;
  private readonly signatureLines: RegExp[];
  private readonly introduction: RegExp;
  private readonly taskText: string;

  /**
   * `ownNames` are those of the agents and models that ran, beside the well-known ones. A name that `taskText` uses
   * is part of the subject, and is taken out of signatures only.
   */
  constructor(ownNames: string[], taskText: string) {
    this.taskText = taskText;
    const longestFirst = ownNames.toSorted((a, b) => b.length - a.length).map(anySpelling);
    const names = [...longestFirst, ...TOOLS, ...MODELS, ...MAKERS].join("|");
    this.name = new RegExp(`@?${WORD_START}(${names})${VARIANT}${WORD_END}`, "giu");
    const signer = String.raw`(?:${names}|${ORDINARY_NAMES.join("|")}|[\w-]+\[bot\])${VARIANT}${WORD_END}`;
    this.signatureLines = [
      TRAILER,
      new RegExp(`^${DECORATION}(?:${FOOTER_START}|${FIELD_START})${DECORATION}(?:\\w+ )?${signer}`, "iu"),
      new RegExp(String.raw`^\s*(?:--|[—–~])\s*${signer}(?: \([^()]*\))?${DECORATION}$`, "iu"),
    ];
    const sentence = String.raw`\b(?:I am|I['’]m) ${signer}[^.!\n]{0,80}[.!] ?`;
    const clause = `(?<=^|[.!] )As ${signer}(?: language model| assistant)?, `;
    this.introduction = new RegExp(`${sentence}|${clause}`, "gimu");
  }

  /** The block must hold its text, and not a blob. */
  block(block: Block): Block {
    const title = this.withoutNames(block.title);
    if (block.type === "notes") {
      const notes = block.notes.map((note) => ({ ...note, text: this.text(note.text) }));
      return { ...block, title, notes: notes.filter(({ path, text }) => path !== null || text !== "") };
    }
    const text = this.text(block.text ?? "");
    if (block.type !== "answer") return { type: block.type, title, text };
    const citations = block.citations.map((citation) => ({ ...citation, text: this.withoutNames(citation.text) }));
    return { ...block, title, text, citations };
  }

  text(original: string): string {
    const text = withoutThinking(original);
    const json = /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
    if (json !== undefined) return JSON.stringify(this.data(json), null, 2);
    const lines = this.withoutMarkup(text).split(/\r?\n/);
    const unsigned = lines.filter((line, index) => !this.isSignature(line, index)).join("\n");
    return withoutClosingRule(this.withoutNames(unsigned.replace(this.introduction, "")));
  }

  /** Markup is part of the answer where it is quoted as code, or stands inside a sentence and names nobody. */
  private withoutMarkup(text: string): string {
    const stripped = text.replace(CODE_OR_MARKUP, (markup, code: string | undefined, start: number) => {
      if (code) return code;
      const end = start + markup.length;
      const hasWordsBefore = /\p{L}[^\n]*$/u.test(text.slice(Math.max(0, start - NEARBY), start));
      const hasWordsAfter = /^[^\n]*\p{L}/u.test(text.slice(end, end + NEARBY));
      const isAnonymous = !markup.includes("://") && this.withoutNames(markup) === markup;
      return hasWordsBefore && hasWordsAfter && isAnonymous ? markup : (/ *$/.exec(markup)?.[0] ?? "");
    });
    return stripped.replaceAll("🤖", "");
  }

  private isInTask(name: string): boolean {
    return new RegExp(`${WORD_START}${escaped(name)}(?!\\p{L})`, "iu").test(this.taskText);
  }

  private data(value: unknown): unknown {
    if (typeof value === "string") return this.text(value);
    if (Array.isArray(value)) return value.map((item) => this.data(item));
    if (!isFields(value)) return value;
    const fields = Object.entries(value).filter(([field, item]) => !describesAuthor(field, item));
    return Object.fromEntries(fields.map(([field, item]) => [this.withoutNames(field), this.data(item)]));
  }

  private isSignature(line: string, index: number): boolean {
    if (line.length > LONGEST_SIGNATURE) return false;
    return this.signatureLines.some((pattern) => pattern.test(line)) || (index > 0 && ANY_FOOTER.test(line));
  }

  private withoutNames(text: string): string {
    const masked = (part: string) =>
      part.replace(this.name, (whole, name: string) => (this.isInTask(name) ? whole : PLACEHOLDER));
    const withoutAddresses = text
      .replaceAll(WORKSPACE, "")
      .replace(BOT_LOGIN, PLACEHOLDER)
      .replace(ADDRESS, (address) => (masked(address) === address ? address : PLACEHOLDER));
    return masked(withoutAddresses);
  }
}

/** A rule that is left at the end would show that a footer stood below it. */
function withoutClosingRule(text: string): string {
  return text
    .trim()
    .replace(/\n *(?:-{3,}|\*{3,}|_{3,})$/, "")
    .trimEnd();
}
