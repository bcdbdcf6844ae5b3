/** The rows of the layout, top first. A folder imports only from the rows above its own. */
const rows = [
  ["common/"],
  ["domain/"],
  ["system/"],
  ["settings/"],
  ["repository/", "models/", "store/", "report/"],
  ["execution/"],
  ["agents/"],
  ["kinds/"],
  ["formats/", "pipeline/"],
  ["context/"],
  ["benchmarks/"],
  ["submissions/", "sources/", "exchange/", "reporting/"],
  ["operations/"],
  ["index\\.ts$"],
  ["server/"],
  ["cli/"],
];

const layerRules = rows.flatMap((row, index) =>
  row.flatMap((folder) => {
    const barred = rows
      .slice(index)
      .flat()
      .filter((other) => other !== folder);
    if (barred.length === 0) return [];
    return {
      name: `layer-${folder.replace(/\W.*/, "")}`,
      severity: "error",
      from: { path: `^src/${folder}` },
      to: { path: `^src/(${barred.join("|")})` },
    };
  }),
);

module.exports = {
  forbidden: [
    ...layerRules,
    {
      name: "every-folder-has-a-row",
      severity: "error",
      from: {},
      to: { path: "^src/", pathNot: `^src/(${rows.flat().join("|")})` },
    },
    {
      name: "no-kind-imports-another",
      severity: "error",
      from: { path: "^src/kinds/([^/]+)/" },
      to: { path: "^src/kinds/[^/]+/", pathNot: "^src/kinds/$1/" },
    },
    {
      name: "only-the-index-names-a-kind",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/(kinds/|formats/|index\\.ts$)" },
      to: { path: "^src/kinds/[^/]+/" },
    },
    {
      name: "only-the-index-names-a-format",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/(formats/|index\\.ts$)" },
      to: { path: "^src/formats/[^/]+/" },
    },
    {
      name: "handlers-never-touch-the-store",
      severity: "error",
      from: { path: "^src/(pipeline/jobs|kinds|agents|execution)/" },
      to: { path: "^src/store/" },
    },
    {
      name: "the-page-draws-only-the-report",
      severity: "error",
      from: { path: "^web/" },
      to: { path: "^src/", pathNot: "^src/(common|domain|report)/" },
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
