import type { Context } from "../context/context.ts";
import type { Report } from "../report/document.ts";
import type { SharingOptions } from "../reporting/options.ts";
import { reportToShare } from "../reporting/share-report.ts";

export async function report(context: Context, names: string[], options: SharingOptions): Promise<Report> {
  const shared = await reportToShare(context, names, options);
  return shared.report;
}
