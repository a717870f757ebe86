// Writes event logs that no small program would give: with any names, and of any size.

/** @typedef {Record<string, unknown>} Fields */

const SAMPLE_MS = 4;

export class MadeUpLog {
    /** @param {Fields} start Replaces fields of the first event. */
    constructor(start = {}) {
        /** @type {string[]} */
        this.lines = [];
        this.t = 0;
        this.methodCount = 0;
        this.add("start", {
            format: "kiln-events",
            version: 1,
            kiln: "0",
            epoch_ms: 0,
            cores: 2,
            options: [],
            command: "Main",
            ...start,
        });
        this.add("booted", {});
        this.add("thread", {id: 1, name: "main"});
    }

    /**
     * @param {string} event
     * @param {Fields} fields
     */
    add(event, fields) {
        this.lines.push(JSON.stringify({event, t: this.t, ...fields}));
    }

    /**
     * Adds a method with a compile of the same number, which has a megamorphic call on line 2.
     * @param {string} owner
     * @param {string} name
     * @param {string} file
     * @param {number} length The lines of each listing. A tenth as many calls are inlined.
     */
    addCompiledMethod(owner, name, file, length) {
        const id = ++this.methodCount,
            call = {compile: id, tier: 2, method: id, bci: 1, line: 2, within: 0, callee: id};
        const rows = Array.from({length}, (_, i) => i);
        const text = {lines: rows.map(i => `op ${(i * id) % 977}, ${name}`), origins: rows.map(i => 1 + (i % 2))};
        this.t++;
        this.add("method", {id, name: `${owner}::${name}`, class: owner, descriptor: "()V", file, line: 1});
        this.add("bytecode", {method: id, code: rows.map(bci => ({bci, line: bci + 1, text: `ldc ${name}`}))});
        this.add("compile", {compile: id, tier: 2, method: id, ms: 1, trigger: "samples", phases: {build: 1}});
        this.add("inline", {
            ...call,
            bytes: 9,
            cause: "megamorphic",
            reason: name,
            receivers: [{class: owner, share: 1}],
        });
        for (let i = 1; i <= length / 10; i++)
            this.add("inline", {
                ...call,
                bci: 1 + i,
                bytes: 9,
                cause: "inlined",
                reason: "inlined",
                inlined: true,
                copy: i,
            });
        this.add("listing", {
            compile: id,
            copies: [{method: id}],
            origins: [null, [0, 0, 1], [0, 1, 2]],
            ir: text,
            llvm: text,
            assembly: {...text, offsets: rows},
        });
        return id;
    }

    /**
     * Adds a frame with the number of its method, and samples in it.
     * @param {number} method
     * @param {number} count
     * @param {number} [caller]
     */
    addSamples(method, count, caller) {
        this.add("frame", {id: method, caller, method, bci: 1, line: 2, tier: 2, compile: method});
        for (let i = 0; i < count; i++) {
            this.t += SAMPLE_MS;
            this.add("sample", {thread: 1, state: "tier2", ms: SAMPLE_MS, frame: method, offset: 1});
        }
    }

    finish() {
        this.add("exit", {cpu_ms: this.t});
        return `${this.lines.join("\n")}\n`;
    }
}
