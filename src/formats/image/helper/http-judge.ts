import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { textAt, valueAt } from "../../../common/json.ts";
import { Fault } from "../../../domain/errors.ts";
import type { ModelSpec } from "../../../domain/model.ts";
import type { Model } from "../../../models/model.ts";
import { stopKindOf } from "../../../models/protocols/stop-reasons.ts";
import { readStructured } from "../../../models/read-structured.ts";

const TRIES = 4;

/** A judge at an OpenAI-compatible address. The providers' libraries would make every exported task several times larger. */
export async function httpJudge({ id, temperature }: ModelSpec): Promise<Pick<Model, "structured">> {
  const { JUDGE_BASE_URL: address = "", JUDGE_API_KEY: key = "" } = process.env;
  return {
    async structured({ prompt }, schema) {
      const json = z.toJSONSchema(schema, { io: "input" });
      const form = JSON.stringify(json);
      let problem = "";
      for (let tries = 0; tries < TRIES; tries++) {
        const content = `${prompt}\n\nReply with one JSON value that fits this JSON Schema, and nothing else:\n${form}`;
        // Not every server takes a schema, so only the first try sends one.
        const format =
          tries === 0 ? { type: "json_schema", json_schema: { name: "verdict", schema: json } } : undefined;
        const response = await fetch(`${address.replace(/\/+$/, "")}/chat/completions`, {
          method: "POST",
          headers: { "content-type": "application/json", authorization: `Bearer ${key}` },
          body: JSON.stringify({
            model: id,
            temperature,
            response_format: format,
            messages: [{ role: "user", content }],
          }),
        });
        const choice = valueAt(await response.json().catch(() => null), "choices.0");
        const reason = textAt(choice, "finish_reason") || "stop";
        if (stopKindOf(reason) === "refused" || textAt(choice, "message.refusal"))
          throw new Fault("reply-refused", "The judge gave no verdict. It refused the request.");
        const read =
          stopKindOf(reason) === "complete"
            ? readStructured(textAt(choice, "message.content"), schema, prompt)
            : { problem: `Its reply broke off with the reason "${reason}".` };
        if ("value" in read) return read.value;
        problem = response.ok ? read.problem : `Its server answered with status ${response.status}.`;
        if (response.status === 429 || response.status >= 500) await sleep(2000 * 2 ** tries);
      }
      throw new Fault("unreadable-reply", `The judge gave no verdict. ${problem}`);
    },
  };
}
