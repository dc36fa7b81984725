// Prepares a harness in OUT/project-copy, for fuzzgate and for a bundle's reproduce.sh.
//
//   node build.cjs OUT HARNESS WORKING_ROOT [DOWNLOADS]
//
// WORKING_ROOT is the user's tree, whose installed packages are used. BUILD_COMMAND replaces the
// package's own script.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { scan, transpile } = require("./imports.cjs");
const {
  Layout,
  digest,
  isCode,
  isWithin,
  needsTranspiling,
  readText,
  replaceFile,
} = require("./layout.cjs");
const { Packages, run } = require("./packages.cjs");

const JAZZER_VERSION = "4.0.0"; // run.cjs uses more than its public interface
const ESBUILD_VERSION = "0.25.12";
const BUILD_SCRIPTS = ["build", "compile", "prepare", "prepack", "prepublishOnly", "prepublish"];

/** The files that were copied, before any build added to them. */
function listFiles(layout) {
  const listing = path.join(layout.out, "files");
  if (!fs.existsSync(listing)) {
    const walk = (folder) =>
      fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
        const file = path.join(folder, entry.name);
        return entry.isDirectory() ? walk(file) : layout.relative(file);
      });
    replaceFile(listing, JSON.stringify(walk(layout.root).sort()));
  }
  return JSON.parse(readText(listing));
}

/** Whether a build may have made it. A committed output could be older than its sources. */
function looksGenerated(layout, files, file) {
  if (needsTranspiling(file) || layout.isHelper(file)) return false;
  const folder = layout.packagesOf(file).pop() ?? layout.root;
  const sources = path.join(folder, "src");
  return (
    !files.includes(layout.relative(file)) ||
    /(^|\/)(dist|build|out)\//.test(path.relative(folder, file)) ||
    (fs.existsSync(sources) && !isWithin(sources, file)) ||
    fs.existsSync(file.replace(/js$/, "ts")) ||
    /^\/\/# sourceMappingURL=/m.test(readText(file))
  );
}

/** The outermost package above the file that can be built: a workspace's root knows the order. */
function scriptFor(layout, file) {
  for (const script of BUILD_SCRIPTS)
    for (const folder of layout.packagesOf(file))
      if (layout.manifestOf(folder).scripts?.[script]) return { folder, script };
  return null;
}

/** Where an import that leads nowhere should have led, if that is in the project. */
function expectedPlace(layout, { name, importer }) {
  if (name.startsWith(".")) return path.resolve(path.dirname(importer), name, "-");
  const wanted = /^(@[^/]+\/)?[^/]+/.exec(name)?.[0] ?? "";
  for (const folder of layout.packagesOf(importer).reverse()) {
    const linked = path.join(folder, "node_modules", wanted);
    if (name.startsWith("#") || layout.manifestOf(folder).name === wanted)
      return path.join(folder, "-");
    if (fs.existsSync(linked)) return path.join(fs.realpathSync(linked), "-");
  }
  return null;
}

/** Frames and coverage then name the sources, whatever the project publishes. */
function askForSourceMaps(layout, files) {
  const settings = files.filter((file) => /(^|\/)tsconfig[^/]*\.json$/.test(file));
  const texts = settings.map((file) => [
    path.join(layout.root, file),
    readText(path.join(layout.root, file)),
  ]);
  if (texts.some(([, text]) => /^[^/\n]*"inlineSourceMap"\s*:\s*true/m.test(text))) return;
  for (const [file, text] of texts) {
    const option = /^([^/\n]*"sourceMap"\s*:\s*)\w+/m;
    const start = /("compilerOptions"\s*:\s*\{)(?!\s*\})/;
    if (!fs.lstatSync(file).isSymbolicLink())
      fs.writeFileSync(
        file,
        option.test(text)
          ? text.replace(option, "$1true")
          : text.replace(start, '$1"sourceMap": true,'),
      );
  }
}

function runOnce(layout, files, folder, command) {
  const stamp = path.join(layout.out, `${digest(folder, command)}.done`);
  if (fs.existsSync(stamp)) return;
  askForSourceMaps(layout, files);
  process.env.PATH = `${path.join(folder, "node_modules/.bin")}:${process.env.PATH}`;
  run(folder, ...command);
  fs.writeFileSync(stamp, "");
}

/** Installs and builds no more than the harness's imports need. */
async function makeImports(layout, files, packages, esbuild) {
  if (process.env.BUILD_COMMAND) {
    packages.complete(true);
    return runOnce(layout, files, layout.root, ["sh", "-ec", process.env.BUILD_COMMAND]);
  }
  packages.complete(false);
  const canBuild = packages.folders.some((folder) =>
    scriptFor(layout, path.join(layout.root, folder, "-")),
  );
  if (!canBuild && packages.isComplete()) return;
  let imports = await scan(esbuild(), layout);
  if (imports.missing.length && !packages.isComplete()) {
    packages.complete(true);
    imports = await scan(esbuild(), layout);
  }
  const outputs = [
    ...imports.missing.map((one) => expectedPlace(layout, one)).filter(Boolean),
    ...imports.files.filter((file) => looksGenerated(layout, files, file)),
  ];
  for (const build of outputs
    .filter((file) => !layout.isDependency(file))
    .map((file) => scriptFor(layout, file))) {
    if (!build) continue;
    packages.complete(true);
    runOnce(layout, files, build.folder, [
      ...packages.managerOf(build.folder).program,
      "run",
      build.script,
    ]);
  }
}

async function main(out, harness, workingRoot, downloads = path.join(out, "downloads")) {
  const layout = new Layout(out, harness);
  if (!fs.existsSync(layout.harness))
    throw new Error(
      `git ignores ${harness}; name its source under \`javascript\`, or stop ignoring it`,
    );
  const files = listFiles(layout);
  const packages = new Packages(layout, files, path.resolve(downloads));
  const esbuild = () => require(packages.tool("esbuild", ESBUILD_VERSION));
  packages.borrow(fs.realpathSync(workingRoot));
  const core = packages.tool("@jazzer.js/core", JAZZER_VERSION);
  packages.linkEngine(core);
  await makeImports(layout, files, packages, esbuild);
  packages.linkEngine(core);
  const isTyped = needsTranspiling(harness) || /\.[cm]?tsx?["']/.test(readText(layout.harness));
  const plan = {
    core,
    entry: isTyped ? await transpile(esbuild(), layout) : layout.harness,
    folder: layout.relative(packages.chain.at(-1) ?? layout.root),
    sources: files.filter(isCode),
  };
  replaceFile(layout.planFile, JSON.stringify(plan));
}

main(...process.argv.slice(2)).catch((error) => {
  for (const { location, text } of error.errors ?? [{ text: error.message }])
    console.error(`${location ? `${location.file}:${location.line}: ` : ""}error: ${text}`);
  process.exitCode = 1;
});
