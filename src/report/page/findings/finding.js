// What a finding is, and the means to word one.
import {chainOf} from "../model/events.js";
import {methodName, placeName} from "../model/names.js";

/** @typedef {import("../model/events.js").Place} Place */
/** @typedef {import("../model/run.js").Frame} Frame */
/** @typedef {import("../model/run.js").Run} Run */
/** @typedef {(string | {code: string})[]} Phrase */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {boolean} isCause Whether it held the program back. Otherwise it is only worth knowing.
 * @property {number} ms The time at stake: what was spent on it, and so the most that a change could save.
 * @property {Phrase} title
 * @property {Phrase[]} facts
 * @property {Phrase} [advice]
 * @property {Place} [place] In the program's own code, where there is any on the way to `site`.
 * @property {Place} [site] Where it happened.
 * @property {number} [compile] One that shows it.
 */

/** The share of the program's work from which a cause is worth naming. */
export const NOTABLE_SHARE = 0.02;
// Less than this may be a single sample, which can fall anywhere.
const NOTABLE_MS = 7;

/**
 * @param {Run} run
 * @param {number} ms
 */
export function isNotable(run, ms) {
    return ms >= NOTABLE_MS && run.share(ms) >= NOTABLE_SHARE;
}

/**
 * A template whose values may be phrases.
 * @param {TemplateStringsArray} texts
 * @param {(string | number | Phrase)[]} values
 * @returns {Phrase}
 */
export function say(texts, ...values) {
    return texts.flatMap((text, i) => {
        const value = i < values.length ? values[i] : [];
        return [text, ...(Array.isArray(value) ? value : [String(value)])];
    });
}

/**
 * @param {string} text
 * @returns {Phrase}
 */
export function code(text) {
    return [{code: text}];
}

/**
 * @param {Run} run
 * @param {number} method
 */
export function named(run, method) {
    return code(methodName(run.method(method)));
}

/**
 * @param {Run} run
 * @param {Place} place
 */
export function located(run, place) {
    return code(placeName(run, place));
}

/**
 * A frame and its callers, innermost first.
 * @param {Frame | undefined} frame
 */
export function stackOf(frame) {
    const stack = [];
    for (; frame; frame = frame.parent) stack.push(frame);
    return stack;
}

/**
 * The innermost place that the user can change: one whose source is at hand, or else any outside the JDK.
 * @param {Run} run
 * @param {Place[]} stack Innermost first.
 */
export function blame(run, stack) {
    const own = stack.filter(place => run.isProgram(place.method));
    return own.find(place => run.blocks.hasSource(place.method)) || own[0] || stack[0];
}

/**
 * The same for a place in a compile, taking its callers from the stack on which that code was seen most.
 * @param {Run} run
 * @param {Place & {compile: number}} place
 */
export function blameInCompile(run, place) {
    const chain = chainOf(place);
    const frames = run.framesOf.get(place.compile) || run.framesOfMethod.get(chain[chain.length - 1].method) || [];
    const hottest = frames.reduce((a, b) => (b.self > a.self ? b : a), frames[0]);
    const root = stackOf(hottest).find(frame => !frame.inlined);
    return blame(run, [...chain, ...stackOf(root && root.parent)]);
}
