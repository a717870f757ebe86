// Turns each form of a compile into rows of text that know where in the program they come from.
import {addTo, groupBy, sum} from "./collections.js";
import {chainOf} from "./events.js";
import {className, lineKey, methodName} from "./names.js";
import {listed, number, rounded} from "./words.js";

/** @typedef {import("./events.js").Decision} Decision */
/** @typedef {import("./events.js").Listing} Listing */
/** @typedef {import("./events.js").Place} Place */
/** @typedef {import("./run.js").Run} Run */

/**
 * @typedef {object} Row
 * @property {string} [gutter]
 * @property {string} text
 * @property {Place[]} chain Where it comes from, and the inlined calls that lead there. It may be empty.
 * @property {string} [remark]
 * @property {"good" | "bad" | "faint"} [tone] Of the remark, or else of the text.
 * @property {number} [ms] The time that was sampled in it.
 */

/** @param {Decision} decision */
function isGood(decision) {
    if (decision.event === "inline") return decision.inlined || decision.cause === "intrinsic";
    return decision.event === "loop" ? decision.vectorized : decision.removed;
}

/**
 * @param {Run} run
 * @param {Decision} decision
 */
function subjectOf(run, decision) {
    if (decision.event === "loop") return decision.lanes ? `loop, ${decision.lanes} lanes` : "loop";
    if (decision.event === "allocation") return `new ${className(decision.class)}`;
    return `${methodName(run.method(decision.callee))} (${decision.bytes} B, ×${rounded(decision.frequency || 0)})`;
}

/**
 * The inlining tree, with each copy's loops and allocations in their places.
 * @param {Run} run
 * @param {Decision[]} decisions
 */
export function decisionRows(run, decisions) {
    const byCopy = groupBy(decisions, decision => decision.within || 0);
    /** @type {(copy: number, depth: number) => Row[]} */
    const rowsOf = (copy, depth) =>
        (byCopy.get(copy) || [])
            .sort((a, b) => a.bci - b.bci)
            .flatMap(decision => [
                {
                    gutter: String(decision.line || `@${decision.bci}`),
                    text: "  ".repeat(depth) + subjectOf(run, decision),
                    chain: chainOf(decision),
                    remark: decision.reason,
                    tone: /** @type {Row["tone"]} */ (isGood(decision) ? "good" : "bad"),
                },
                ...(decision.event === "inline" && decision.copy && decision.copy > copy
                    ? rowsOf(decision.copy, depth + 1)
                    : []),
            ]);
    return rowsOf(0, 0);
}

/**
 * @param {Listing} listing
 * @returns {Place[][]} By origin.
 */
export function originChains({copies, origins}) {
    return origins.map(origin => {
        if (!origin) return [];
        /** @type {Place[]} */
        const chain = [{method: copies[origin[0]].method, bci: origin[1], line: origin[2]}];
        for (let copy = copies[origin[0]]; copy.within !== undefined; copy = copies[copy.within])
            chain.push({method: copies[copy.within].method, bci: copy.bci, line: copy.line});
        return chain;
    });
}

/**
 * @param {import("./events.js").ListingText | undefined} text
 * @param {Place[][]} chains
 * @param {Map<number | undefined, number>} times By offset in the machine code.
 * @returns {Row[]}
 */
export function listingRows(text, chains, times) {
    if (!text) return [];
    return text.lines.map((line, i) => {
        const offset = text.offsets ? text.offsets[i] : -1;
        return {
            text: line,
            chain: chains[text.origins[i]] || [],
            tone: (text.offsets ? offset < 0 : line.trimStart().startsWith(";")) ? "faint" : undefined,
            ms: times.get(offset),
        };
    });
}

/**
 * Leaves room for the profile beside a call.
 * @param {string} text
 */
function withoutPackages(text) {
    return text.startsWith("invoke")
        ? text.replace(/ (?:[a-z]\w*\.)+(?=[A-Z])/, " ").replace(/L(?:\w+\/)+/g, "L")
        : text;
}

/** @param {import("./events.js").Instruction} instruction */
function profileOf({taken, not_taken: notTaken, cases, count, types = [], other_types: others, traps = [], ...seen}) {
    const classes = types.map(type => `${className(type.class)} ${number(type.count)}`);
    return [
        (taken || notTaken) && `taken ${number(taken || 0)}, not ${number(notTaken || 0)}`,
        cases && `cases ${cases.map(number).join(" ")}`,
        count && `ran ${number(count)}`,
        listed(others ? [...classes, `others ${number(others)}`] : classes),
        seen.saw_null && "saw null",
        seen.saw_exception && "saw an exception",
        traps.length && `failed guesses: ${traps.join(", ")}`,
    ]
        .filter(Boolean)
        .join("; ");
}

/**
 * @param {import("./events.js").Bytecode | undefined} bytecode
 * @param {import("./run.js").Frame[]} frames Those of the compile.
 * @returns {Row[]}
 */
export function bytecodeRows(bytecode, frames) {
    if (!bytecode) return [];
    const byInstruction = groupBy(
        frames.filter(frame => frame.method === bytecode.method),
        frame => frame.bci,
    );
    return bytecode.code.map(instruction => ({
        gutter: String(instruction.bci),
        text: withoutPackages(instruction.text),
        chain: [{method: bytecode.method, bci: instruction.bci, line: instruction.line}],
        remark: profileOf(instruction),
        tone: instruction.traps && instruction.traps.length ? "bad" : undefined,
        ms: sum(byInstruction.get(instruction.bci) || [], frame => frame.self),
    }));
}

/**
 * A line's time includes that of what was inlined there.
 * @param {Run} run
 * @param {number} method
 * @param {string[]} lines
 * @param {import("./run.js").Frame[]} frames Those of the compile.
 * @param {Place[]} places Those of the compile, which say whose a line is in a file with many methods.
 * @returns {Row[]}
 */
export function sourceRows(run, method, lines, frames, places) {
    /** @type {Map<string, number>} */
    const times = new Map();
    for (const frame of frames) {
        const keys = new Set([lineKey(run, frame)]);
        for (let own = frame; own.inlined && own.parent; own = own.parent) keys.add(lineKey(run, own.parent));
        for (const key of keys) addTo(times, key, frame.self);
    }
    const known = new Map(places.map(place => [lineKey(run, place), place.method]));
    return lines.map((text, i) => {
        const place = {method, bci: -1, line: i + 1},
            key = lineKey(run, place);
        return {gutter: String(i + 1), text, chain: [{...place, method: known.get(key) || method}], ms: times.get(key)};
    });
}
