// Where things lie in the folder of a build, and whose code a file is.
"use strict";
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const HELPER_FOLDER = /^(_*tests?_*|specs?|bench(marks?)?|examples?|docs?|scripts|coverage|\..*)$/i;
const HELPER_FILE = /^\.|\.(test|spec|conf|config|d)\.\w+$|^(gulp|grunt)file\.|^tests?\./i;
const FUZZING = /(^|[^a-zA-Z])(fuzz|FUZZ)(er|ing)?s?(?![a-z])|Fuzz(er|ing)?s?(?![a-z])/;

const digest = (...parts) => createHash("sha1").update(JSON.stringify(parts)).digest("hex");
const isCode = (file) => /\.([cm]?js|[cm]?ts|[jt]sx)$/.test(file);
const needsTranspiling = (file) => /\.([cm]?ts|[jt]sx)$/.test(file);
const isWithin = (folder, file) => file === folder || file.startsWith(folder + path.sep);
const readText = (file) => fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "");

/** Another target may be running from the same copy. */
function replaceFile(file, contents) {
  fs.writeFileSync(`${file}.partial`, contents);
  fs.renameSync(`${file}.partial`, file);
}

class Layout {
  /** `out` holds the copy of the project. `harness` is relative to that copy. */
  constructor(out, harness) {
    this.out = fs.realpathSync(out);
    this.root = path.join(this.out, "project-copy");
    this.harness = path.join(this.root, harness);
    this.planFile = path.join(this.out, `${digest(harness)}.plan`);
  }

  relative(file) {
    return path.relative(this.root, file);
  }

  isDependency(file) {
    return !isWithin(this.root, file) || this.relative(file).split("/").includes("node_modules");
  }

  /** A harness, a test or a tool's settings: running it shows nothing about the project. */
  isHelper(file) {
    const folders = this.relative(file).split("/");
    const name = folders.pop();
    return (
      file === this.harness ||
      HELPER_FILE.test(name) ||
      FUZZING.test(name) ||
      folders.some(
        (folder) => HELPER_FOLDER.test(folder) || /^fuzz(ers?|ing|[-_]?te\w+)?$/i.test(folder),
      )
    );
  }

  /** The folders with a package.json above the file, from the root down. */
  packagesOf(file) {
    const folders = [];
    for (let at = path.dirname(file); isWithin(this.root, at); at = path.dirname(at))
      if (fs.existsSync(path.join(at, "package.json"))) folders.unshift(at);
    return folders;
  }

  manifestOf(folder) {
    const file = path.join(folder, "package.json");
    try {
      return JSON.parse(readText(file));
    } catch (error) {
      throw new Error(`${this.relative(file)} cannot be read: ${error.message}`);
    }
  }
}

module.exports = { Layout, digest, isCode, isWithin, needsTranspiling, readText, replaceFile };
