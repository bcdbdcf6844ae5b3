import type { Pinned } from "../download.ts";

const FOLDER =
  "https://raw.githubusercontent.com/peng-weihan/SWE-QA-Bench/d7bf283d65f4bbdc86ead92fc130eee4986355f0/Benchmark";

/** Each repository with the commit that the set pins, and the size and the hash of its file. */
const FILES: [string, string, number, string][] = [
  ["astropy/astropy", "0a041d3", 80_310, "67b852d9a4dfc9cf347b29e233b247623948ebf64f3510f3dc513ce62bab1c4a"],
  ["django/django", "14fc2e9", 159_324, "69b4052df489b9781031b6c8c28640b2043a3299ba290147441ecc8c6a62bdcd"],
  ["pallets/flask", "85c5d93", 117_842, "8e0ecf2163bcbb57282dac291c3801421ef4a7424a721159685945d7b836cb69"],
  ["matplotlib/matplotlib", "a5e1f60", 119_485, "e43db166c2c2053447bddba3733df27d98ac615b06cce56c0161a1cd555de3ad"],
  ["pylint-dev/pylint", "44740e5", 112_140, "e362c5de37c47f2bf28985173a21ff5e9bf4ae2302d333f495c6e9165ba97389"],
  ["pytest-dev/pytest", "5989efe", 116_062, "cbb235270f2a4a223493621a172978a2349a6e998cefec66e97be324d1c23c80"],
  ["psf/requests", "46e939b", 111_316, "01606b45b6e92120f4ed429f402e01d173272902baf04353616090c13e3d0ad6"],
  ["scikit-learn/scikit-learn", "adb1ae7", 123_393, "2a789b2dcb0c11cd71d48aeddeb6b8e66c4623de7d65c7d08948068a6d0bfa75"],
  ["sphinx-doc/sphinx", "6c9e320", 118_653, "348b9a481eb87a2163fe2a881d954e99fce4eb0d29cafbe4cb9b7c5fd8128dca"],
  ["sqlfluff/sqlfluff", "db9801b", 120_845, "d68d09bb18d6d7be3274b2b6a6a02ef7b1c433e9bf09a7f628fb71750b1152f7"],
  ["sympy/sympy", "3c817ed", 114_339, "e8e02178dd7a3e26becc165279fe92b0109615bf21083b64a8d7469d3f43a5f0"],
  ["pydata/xarray", "40119bf", 124_113, "183d9bd44be4535fa53d86518e30b77665253675820cbe95c7f8f561823908ba"],
  ["conan-io/conan", "52f43d9", 269_145, "5a5e1f9498312a858ef15a55272802c2ed8ac12c4caf3d1e6fe49210ffc24bac"],
  ["reflex-dev/reflex", "fe0f946", 41_654, "3016f0430606f9a1332fd09e6a649466c5746366d4515cdfbf680fd230c3400d"],
  ["streamlink/streamlink", "ab1f365", 42_591, "59914d844f35de5f627c782cb5db7d320ed44f101619f95b186151951fe4740b"],
];
const FROM_LIVE = ["conan", "reflex", "streamlink"];

export const OFFICIAL_REPOSITORIES = FILES.map(([repository, commit, bytes, sha256]) => {
  const name = repository.slice(repository.indexOf("/") + 1);
  const file: Pinned = { url: `${FOLDER}/${name}.jsonl`, bytes, sha256 };
  return { name, repository, commit, file, group: FROM_LIVE.includes(name) ? "swe-bench-live" : "swe-bench" };
});
