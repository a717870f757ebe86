// Short names for classes, methods and places in the source.
import {hasLine} from "./events.js";

/** @typedef {import("./events.js").Method} Method */
/** @typedef {import("./events.js").Place} Place */
/** @typedef {import("./run.js").Run} Run */

/**
 * Without its package, or the address that follows the name of a hidden class.
 * @param {string} name
 */
export function className(name) {
    const plain = name.replace(/[/+]0x[0-9a-f]+/, "");
    return plain.slice(plain.lastIndexOf(".") + 1);
}

/** @param {Method} method */
export function memberName(method) {
    return method.name.slice(method.class.length + "::".length);
}

/** @param {Method} method */
export function methodName(method) {
    return `${className(method.class)}.${memberName(method)}`;
}

/**
 * Such as Main.java:12.
 * @param {Run} run
 * @param {Place} place
 */
export function placeName(run, place) {
    const method = run.method(place.method);
    if (hasLine(place)) return `${method.file || className(method.class)}:${place.line}`;
    // A native method has no bytecode.
    return place.bci >= 0 ? `bytecode ${place.bci} of ${methodName(method)}` : method.file || className(method.class);
}

/**
 * Equal for the places on one line of one file, and without line numbers for those at one instruction.
 * @param {Run} run
 * @param {Place} place
 */
export function lineKey(run, place) {
    if (!hasLine(place)) return `${place.method}@${place.bci}`;
    const method = run.method(place.method);
    return `${method.class.slice(0, method.class.lastIndexOf(".") + 1)}${method.file || method.class}:${place.line}`;
}

/**
 * Such as "tier 1 survey" or "tier 2, loop at line 12".
 * @param {import("./events.js").Compile} compile
 */
export function compileKind(compile) {
    const purpose = compile.purpose && compile.purpose !== "code" ? ` ${compile.purpose}` : "";
    const loop = compile.osr_line ? `line ${compile.osr_line}` : `bytecode ${compile.osr_bci}`;
    return `tier ${compile.tier}${purpose}${compile.osr_bci === undefined ? "" : `, loop at ${loop}`}`;
}
