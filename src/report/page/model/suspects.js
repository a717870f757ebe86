// Finds the line of a check that failed after it had been hoisted out of a loop.
//
// The checks before a loop share one exit, so the log can only list them. What happened later tells which it was: the
// same check fails where it stands, or the next code for the method has other targets at that call.
import {ranked} from "./collections.js";
import {ofKind} from "./events.js";

/** @typedef {import("./events.js").Deoptimization} Deoptimization */
/** @typedef {import("./events.js").Place & {reason: string}} Suspect */
/** @typedef {import("./run.js").Run} Run */

// How likely a suspect is. A guess of the compiler's gets 1 more if it is in the program's own code.
const FAILED_IN_PLACE = 4;
const NEW_TARGET = 2;
const JAVA_CHECK = -1;

/**
 * 1 if later code has a new target at the suspect's call, -1 if it has the same ones, and 0 if there is no telling.
 * @param {Run} run
 * @param {Deoptimization} event
 * @param {Suspect} suspect
 */
function newTargetEvidence(run, event, suspect) {
    /** @param {number} compile */
    const targets = compile =>
        ofKind(run.decisions(compile), "inline")
            .filter(call => call.method === suspect.method && call.bci === suspect.bci)
            .map(call => call.callee);
    const before = targets(event.compile);
    const later = (run.compilesOf.get(event.compiled) || []).filter(compile => compile.t > event.t);
    const after = later.flatMap(({compile}) => targets(compile));
    return after.length ? (after.every(callee => before.includes(callee)) ? -1 : 1) : 0;
}

/**
 * Moves each deoptimization that has suspects to the likeliest of them, and keeps those that are as likely.
 * @param {Run} run
 * @param {Deoptimization[]} events
 */
export function atSuspects(run, events) {
    const failed = new Set(events.map(event => `${event.method}@${event.bci} ${event.reason}`));
    /** @type {(event: Deoptimization, suspect: Suspect) => number} */
    const likelihood = (event, suspect) => {
        if (failed.has(`${suspect.method}@${suspect.bci} ${suspect.reason}`)) return FAILED_IN_PLACE;
        // Few programs throw, so a guess of the compiler's is likelier to fail than one of Java's own checks.
        if (!/unexpected|untaken|type/.test(suspect.reason)) return JAVA_CHECK;
        const evidence = /type/.test(suspect.reason) ? newTargetEvidence(run, event, suspect) : 0;
        return NEW_TARGET * evidence + (run.isProgram(suspect.method) ? 1 : 0);
    };
    return events.map(event => {
        const all = ranked(event.suspects || [], suspect => likelihood(event, suspect));
        const suspects = all.filter(suspect => likelihood(event, suspect) === likelihood(event, all[0]));
        if (!suspects.length) return event;
        const {method, bci, line, callers, reason} = suspects[0];
        return {...event, method, bci, line, callers, suspects, reason: `${reason}, checked before the loop`};
    });
}
