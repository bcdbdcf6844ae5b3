import { parentPort } from "node:worker_threads";
import { type BlobBatch, indexBatch } from "./index-blob.ts";

parentPort?.on("message", async (batch: BlobBatch) => parentPort?.postMessage(await indexBatch(batch)));
