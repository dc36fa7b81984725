// Writes the record that src/coverage/code_record.h describes.
"use strict";
const { appendFileSync, writeFileSync } = require("node:fs");

class Record {
  #written = new Set();
  #uncoveredNoted = 0;

  /** Without a `file`, nothing is written. */
  constructor(file, instrumentation) {
    Object.assign(this, { file, instrumentation, layout: instrumentation.layout });
    this.isWatching = Boolean(file) && !instrumentation.measuresLines;
  }

  /** A dependency goes by the name of its package. */
  #write(letter, file) {
    const name = /.*node_modules\/((@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? this.layout.relative(file);
    const line = `${letter}${name}\n`;
    if (!this.#written.has(line)) appendFileSync(this.file, line);
    this.#written.add(line);
  }

  /** It costs nothing once an input has run the code under test. */
  noteInput() {
    if (!this.isWatching) return;
    const { firstSource, tested, uncovered } = this.instrumentation;
    const ran = this.instrumentation.fileThatRan();
    this.isWatching = !ran;
    if (ran) return this.#write("R", ran);
    if (this.#uncoveredNoted === uncovered.size + tested.length + 1) return;
    this.#uncoveredNoted = uncovered.size + tested.length + 1;
    this.#write("H", this.layout.harness);
    if (tested.length || firstSource)
      this.#write("N", tested[0]?.file ?? `${this.layout.root}/${firstSource}`);
    for (const file of uncovered) this.#write("F", file);
  }

  /** Istanbul's counts, by the sources that they come from. */
  noteTrial() {
    if (!this.instrumentation.measuresLines) return;
    const reports = new Map();
    for (const [file, counts] of Object.entries(globalThis.__coverage__ ?? {})) {
      const locate = ({ line, column }) =>
        line && this.instrumentation.sources.original({ file, line, column: column ?? 0 });
      const add = (range, describe) => {
        const place = locate(range.start);
        if (!place || this.layout.isDependency(place.file)) return;
        if (!reports.has(place.file)) reports.set(place.file, []);
        reports.get(place.file).push(describe(place.line));
      };
      for (const [id, range] of Object.entries(counts.statementMap))
        add(range, (line) => `DA:${line},${counts.s[id]}`);
      for (const [id, { loc }] of Object.entries(counts.branchMap))
        for (const count of counts.b[id]) add(loc, (line) => `BRDA:${line},0,0,${count}`);
      for (const [id, { name, decl, loc }] of Object.entries(counts.fnMap))
        add(
          decl,
          (line) =>
            `FN:${line},${locate(loc.end)?.line ?? line},${name}\nFNDA:${counts.f[id]},${name}`,
        );
    }
    const sections = [...reports].map(
      ([file, lines]) => `SF:${this.layout.relative(file)}\n${lines.join("\n")}\n`,
    );
    writeFileSync(this.file, sections.join(""));
  }
}

module.exports = { Record };
