// Gives the copy of a project its packages. Each node_modules in the copy is a folder of links, to
// what the user has installed or else to an installation in the cache.
"use strict";
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { digest, isWithin } = require("./layout.cjs");

const INSTALL_INPUT =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-[a-z]+\.yaml|\.npmrc|\.yarnrc(\.yml)?)$|\.(tgz|patch)$/;
const UNUSED_MS = 7 * 24 * 3600 * 1000;
const NPM_FLAGS = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];

function run(folder, program, ...words) {
  const done = spawnSync(program, words, { cwd: folder, stdio: ["ignore", 2, 2] });
  if (done.status !== 0)
    throw new Error(
      `\`${[program, ...words].join(" ")}\` failed${done.error ? `: ${done.error.code}` : ""}`,
    );
}

const list = (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder) : []);
const linkText = (file) =>
  fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ? fs.readlinkSync(file) : null;

function link(target, place) {
  if (linkText(place) === target) return;
  fs.mkdirSync(path.dirname(place), { recursive: true });
  fs.rmSync(place, { force: true, recursive: true });
  fs.symlinkSync(target, place);
}

/** The package's folder, if Node would find it from `folder`. */
function find(name, folder) {
  const places = require("node:module")
    .createRequire(path.join(folder, "-"))
    .resolve.paths(`${name}/-`);
  const found = places.find((place) => fs.existsSync(path.join(place, name, "package.json")));
  return found && fs.realpathSync(path.join(found, name));
}

class Packages {
  /** `files` are those of the project, relative to its root. */
  constructor(layout, files, downloads) {
    this.layout = layout;
    this.downloads = downloads;
    this.inputs = files.filter((file) => INSTALL_INPUT.test(file));
    this.folders = files.filter((file) => path.basename(file) === "package.json").map(path.dirname);
    if (!this.folders.includes(".")) this.folders.push(".");
    this.chain = layout.packagesOf(layout.harness);
  }

  stateOf(root) {
    const contents = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "latin1") : null);
    return digest(this.inputs.map((file) => [file, contents(path.join(root, file))]));
  }

  /** A link from there into the project itself, as to a workspace, leads to the copy instead. */
  linkFrom(origin) {
    for (const folder of this.folders) {
      const from = path.join(origin, folder, "node_modules");
      const names = list(from)
        .filter((name) => name === ".bin" || !(name.startsWith(".") || name === "@jazzer.js"))
        .flatMap((name) =>
          name[0] === "@" ? list(path.join(from, name)).map((one) => `${name}/${one}`) : name,
        );
      for (const name of names) {
        const entry = path.join(from, name);
        const target = path.resolve(path.dirname(entry), linkText(entry) ?? entry);
        const inside = path.relative(origin, target);
        const isOwn = isWithin(origin, target) && !inside.split("/").includes("node_modules");
        link(
          isOwn ? path.join(this.layout.root, inside) : entry,
          path.join(this.layout.root, folder, "node_modules", name),
        );
      }
    }
    this.linkLocalDependencies();
  }

  /** Some package managers install a snapshot of a folder, which would go stale. */
  linkLocalDependencies() {
    for (const folder of this.chain)
      for (const [name, wish] of Object.entries(this.declared(folder, true))) {
        const target = path.resolve(
          folder,
          /^(?:(?:file|link|portal):|(?=\.))(.*)/.exec(wish)?.[1] ?? "/",
        );
        if (!this.layout.isDependency(target) && fs.existsSync(path.join(target, "package.json")))
          link(target, path.join(folder, "node_modules", name));
      }
  }

  /** Takes what is installed in the user's tree, unless that tree asks for other packages. */
  borrow(workingRoot) {
    if (this.stateOf(workingRoot) !== this.stateOf(this.layout.root))
      return this.linkLocalDependencies();
    this.workingRoot = workingRoot;
    this.linkFrom(workingRoot);
    for (let at = workingRoot; at !== "/"; at = path.dirname(at)) {
      const above = path.join(path.dirname(at), "node_modules");
      if (fs.existsSync(above)) return link(above, path.join(this.layout.out, "node_modules"));
    }
  }

  declared(folder, forDevelopment) {
    const manifest = this.layout.manifestOf(folder);
    return { ...manifest.dependencies, ...(forDevelopment && manifest.devDependencies) };
  }

  /** The copy may lie inside the user's tree, whose packages count only where they are linked. */
  lacks(folder, forDevelopment) {
    const isThere = (name) => {
      for (let at = folder; isWithin(this.layout.out, at); at = path.dirname(at))
        if (fs.existsSync(path.join(at, "node_modules", name))) return true;
      return false;
    };
    const names = Object.keys(this.declared(folder, forDevelopment));
    return names.some((name) => !name.startsWith("@jazzer.js/") && !isThere(name));
  }

  isComplete() {
    return !this.chain.some((folder) => this.lacks(folder, true));
  }

  /** Installs for each package above the harness that lacks something. */
  complete(forDevelopment) {
    for (const folder of this.chain) if (this.lacks(folder, forDevelopment)) this.install(folder);
  }

  /** The command of the package manager whose lock file lies in the folder or above it. */
  managerOf(folder) {
    const has = (name) =>
      this.layout
        .packagesOf(path.join(folder, "-"))
        .some((at) => fs.existsSync(path.join(at, name)));
    const name = has("pnpm-lock.yaml") ? "pnpm" : has("yarn.lock") ? "yarn" : "npm";
    const isOnPath = process.env.PATH.split(":").some((at) => fs.existsSync(path.join(at, name)));
    const program = isOnPath || name === "npm" ? [name] : ["npx", "--yes", name];
    const flags =
      name === "npm"
        ? ["--include=dev", "--force", ...NPM_FLAGS]
        : has(".yarnrc.yml")
          ? ["--mode=skip-build"]
          : ["--ignore-scripts"];
    return { program, flags };
  }

  /** No install script runs: some of them write hooks into the repository around the cache. */
  install(folder) {
    const root = this.layout.root;
    this.state ??= this.stateOf(root);
    const store = path.join(
      this.downloads,
      `packages-${digest(this.layout.relative(folder), this.state)}`,
    );
    if (!fs.existsSync(store)) {
      const places = this.folders.map((one) => path.join(one, "node_modules"));
      const below = places.filter((one) => isWithin(folder, path.join(root, one)));
      const before = this.inputs.map((file) => [file, fs.readFileSync(path.join(root, file))]);
      const { program, flags } = this.managerOf(folder);
      // Through the links, the package manager would change the user's own packages.
      for (const place of below)
        fs.rmSync(path.join(root, place), { recursive: true, force: true });
      try {
        run(folder, ...program, "install", ...flags);
      } finally {
        for (const [file, contents] of before) fs.writeFileSync(path.join(root, file), contents);
      }
      this.keep(store, (partial) => {
        for (const place of below.filter((one) => fs.existsSync(path.join(root, one)))) {
          fs.mkdirSync(path.dirname(path.join(partial, place)), { recursive: true });
          fs.renameSync(path.join(root, place), path.join(partial, place));
        }
      });
    }
    fs.utimesSync(store, new Date(), new Date());
    this.linkFrom(store);
  }

  /** Makes a folder of the downloads whole or not at all, and removes those that are long unused. */
  keep(folder, fill) {
    fs.mkdirSync(this.downloads, { recursive: true });
    for (const old of list(this.downloads).map((name) => path.join(this.downloads, name)))
      if (fs.statSync(old).mtimeMs < Date.now() - UNUSED_MS) fs.rmSync(old, { recursive: true });
    const partial = fs.mkdtempSync(path.join(this.downloads, "partial-"));
    try {
      fill(partial);
      if (!fs.existsSync(folder)) fs.renameSync(partial, folder);
    } finally {
      fs.rmSync(partial, { recursive: true, force: true });
    }
  }

  /** The folder of a package that fuzzgate needs itself: the user's in that version, or a download. */
  tool(name, version) {
    const near = path.dirname(
      path.join(this.workingRoot ?? this.layout.root, this.layout.relative(this.layout.harness)),
    );
    const found = find(name, near);
    if (found && require(path.join(found, "package.json")).version === version) return found;
    const folder = path.join(this.downloads, `${name.replace("/", "-")}-${version}`);
    if (!fs.existsSync(folder))
      this.keep(folder, (partial) => {
        fs.writeFileSync(path.join(partial, "package.json"), "{}");
        run(partial, "npm", "install", ...NPM_FLAGS, `${name}@${version}`);
      });
    fs.utimesSync(folder, new Date(), new Date());
    return path.join(folder, "node_modules", name);
  }

  /** The harness has to get the same Jazzer.js that runs it. */
  linkEngine(core) {
    for (const folder of [this.layout.root, ...this.chain])
      link(path.dirname(core), path.join(folder, "node_modules", "@jazzer.js"));
  }
}

module.exports = { Packages, run };
