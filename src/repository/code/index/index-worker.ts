import { parentPort } from "node:worker_threads";
import { type Batch, indexBatch } from "./index-blob.ts";

parentPort?.on("message", async (batch: Batch) => parentPort?.postMessage(await indexBatch(batch)));
