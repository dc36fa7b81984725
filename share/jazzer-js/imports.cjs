// Follows a harness's imports with esbuild, and turns the TypeScript among them into JavaScript.
"use strict";
const path = require("node:path");
const { isCode, needsTranspiling, replaceFile } = require("./layout.cjs");

const OPTIONS = {
  bundle: true,
  platform: "node",
  conditions: [],
  logLevel: "silent",
  treeShaking: false,
};

/** Gives `decide` each import and what esbuild resolves it to, or null. */
function onImport(decide) {
  return {
    name: "imports",
    setup(build) {
      build.onResolve(
        { filter: /.*/ },
        async ({ path: name, importer, resolveDir, kind, pluginData }) => {
          if (pluginData || kind === "entry-point") return undefined;
          const found = await build.resolve(name, { importer, resolveDir, kind, pluginData: true });
          return decide(name, importer, found.errors.length ? null : found);
        },
      );
    },
  };
}

/** The project's files that the harness imports, and the imports that lead nowhere. */
async function scan(esbuild, layout) {
  const files = new Set([layout.harness]);
  const missing = [];
  const follow = onImport((name, importer, found) => {
    // The search goes on above the copy, where it may come to an old output in the user's tree.
    const isElsewhere =
      found &&
      !found.external &&
      layout.isDependency(found.path) &&
      !found.path.includes("/node_modules/");
    if (!found || isElsewhere) missing.push({ name, importer });
    if (!found || found.external || layout.isDependency(found.path) || !isCode(found.path))
      return { path: name, external: true };
    files.add(found.path);
    return { path: found.path };
  });
  const options = { ...OPTIONS, format: "esm", write: false, plugins: [follow] };
  // Node gives its own account of a syntax error, and takes some code that esbuild does not.
  await esbuild.build({ ...options, entryPoints: [layout.harness] }).catch(() => {});
  return { files: [...files], missing };
}

/** Beside its source, so that paths which the code works out for itself stay right. */
function outputOf(layout, file) {
  const folder = layout.packagesOf(file).pop();
  const isModule =
    /\.m[jt]s$/.test(file) ||
    (!/\.c[jt]s$/.test(file) && folder && layout.manifestOf(folder).type === "module");
  return `${file}.${isModule ? "mjs" : "cjs"}`;
}

/** Transpiles the harness and each such file that it leads to. Returns the harness's output. */
async function transpile(esbuild, layout) {
  const queue = new Set([layout.harness]);
  const rewrite = onImport((name, importer, found) => {
    if (!found || found.external || layout.isDependency(found.path))
      return { path: name, external: true };
    if (found.path.endsWith(".json")) return { path: found.path };
    if (needsTranspiling(found.path)) queue.add(found.path);
    const target = needsTranspiling(found.path) ? outputOf(layout, found.path) : found.path;
    return { path: `./${path.relative(path.dirname(importer), target)}`, external: true };
  });
  for (const file of queue) {
    const outfile = outputOf(layout, file);
    const { outputFiles } = await esbuild.build({
      ...OPTIONS,
      absWorkingDir: layout.root,
      entryPoints: [file],
      outfile,
      format: outfile.endsWith(".mjs") ? "esm" : "cjs",
      target: `node${process.versions.node}`,
      sourcemap: "inline",
      sourcesContent: false,
      write: false,
      plugins: [rewrite],
    });
    replaceFile(outfile, outputFiles[0].contents);
  }
  return outputOf(layout, layout.harness);
}

module.exports = { scan, transpile };
