// Merges the sampled stacks into one tree, with a node for each method and tier on each path.
import {addTo, obtain} from "./collections.js";
import {methodName} from "./names.js";
import {STATES, isJavaState, stateOfTier} from "./run.js";

/** @typedef {import("./run.js").Frame} Frame */

/**
 * @typedef {object} Flame
 * @property {string} name
 * @property {string} fullName
 * @property {typeof STATES[0] | undefined} state Undefined at the root.
 * @property {Flame | undefined} parent
 * @property {Map<string, Flame>} children
 * @property {number} ms With its children.
 * @property {Map<Frame, number>} frames The part of that time for each of the frames that it merges.
 */

/**
 * @param {Flame | undefined} parent
 * @param {string} name
 * @param {string} fullName
 * @param {Flame["state"]} state
 * @returns {Flame}
 */
function newFlame(parent, name, fullName, state) {
    return {name, fullName, state, parent, children: new Map(), ms: 0, frames: new Map()};
}

/** @param {import("./run.js").Run} run */
export function flameTree(run) {
    const root = newFlame(undefined, "All samples", "All samples", undefined);
    /** @type {Map<Frame | undefined, Flame>} */
    const flames = new Map([[undefined, root]]);
    // Callers come first. Lambda forms and the like are left out, as they are from a stack trace.
    for (const frame of run.frames.values()) {
        const parent = flames.get(frame.parent) || root,
            method = run.method(frame.method);
        const make = () => newFlame(parent, methodName(method), method.name, stateOfTier(frame.tier));
        flames.set(frame, method.hidden ? parent : obtain(parent.children, `${frame.method} ${frame.tier}`, make));
    }
    /** @type {Map<Frame, number>} */
    const totals = new Map();
    for (const sample of run.samples) {
        const frame = run.frames.get(sample.frame),
            state = STATES.find(({key}) => key === sample.state);
        const owner = flames.get(frame) || root;
        if (frame) addTo(totals, frame, sample.ms);
        else root.ms += sample.ms;
        // Time in the VM, the collector or the compiler gets a box below its frame's.
        if (!state || (frame && (isJavaState(state) || state === owner.state))) continue;
        obtain(owner.children, state.key, () => newFlame(owner, `(${state.name})`, state.name, state)).ms += sample.ms;
    }
    // Callees come first, and pass their time up.
    for (const frame of [...run.frames.values()].reverse()) {
        const ms = totals.get(frame) || 0,
            flame = flames.get(frame) || root;
        if (frame.parent) addTo(totals, frame.parent, ms);
        else root.ms += ms;
        if (run.method(frame.method).hidden) continue;
        flame.ms += ms;
        flame.frames.set(frame, ms);
    }
    return root;
}
