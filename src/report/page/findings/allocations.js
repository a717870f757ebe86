// Hot allocations that escape analysis could not remove.
import {sum} from "../model/collections.js";
import {chainOf, hasLine} from "../model/events.js";
import {className, memberName} from "../model/names.js";
import {duration} from "../model/words.js";
import {blame, code, located, say} from "./finding.js";
import {fromSpot, withInlined} from "./spots.js";

/** @typedef {import("../model/events.js").Allocation} Allocation */
/** @typedef {import("../model/run.js").Run} Run */

/** @type {Record<string, string>} By the way in which the object escapes. */
const ESCAPE_ADVICE = {
    stored: "Store its fields instead, as in arrays of primitives, or store it only when it is needed, or reuse one.",
    call: "Pass its fields instead, or make the callee small enough to inline.",
    returned: "Make the method small enough to inline, or return a primitive, or fill in an object of the caller's.",
    thrown: "Return a value for this case instead of throwing.",
    merged: "Keep its fields in local variables, and make the object after the paths have met.",
};
/** @type {Record<string, string>} By any other cause. */
const ALLOCATION_ADVICE = {
    array: "Make the array once, outside the hot code, and reuse it.",
    identity: "Use primitives instead of boxes here.",
    disabled: "Turn escape analysis back on.",
};
const LIBRARY_ALLOCATION_ADVICE =
    "The library makes these objects for this line. Use primitives in place of boxes, " +
    "give collections and builders their size at the start, or reuse them.";

/**
 * @param {Run} run
 * @returns {import("./spots.js").Rule<Allocation>}
 */
function allocationRule(run) {
    /** @param {import("../model/run.js").Frame} frame */
    const isConstructor = frame => frame.inlined && memberName(run.method(frame.method)) === "<init>";
    return {
        event: "allocation",
        suspect: allocations => allocations.find(allocation => !allocation.removed && allocation.cause !== "moved"),
        // The work of `new` is spread over the instructions that evaluate and store its arguments.
        covers: (allocation, frame) => (hasLine(frame) ? frame.line === allocation.line : frame.bci === allocation.bci),
        charged: frame => [frame, ...frame.children.filter(isConstructor).flatMap(withInlined)],
        runs: allocation => allocation.frequency || 0,
        subject: allocation => allocation.class,
    };
}

/**
 * @param {Run} run
 * @param {import("./spots.js").Spot<Allocation>} spot
 * @returns {import("./finding.js").Finding}
 */
function allocationFinding(run, spot) {
    const allocation = spot.decision,
        type = code(className(allocation.class)),
        place = located(run, spot.place);
    const exit = allocation.escape ? say`, at ${located(run, blame(run, chainOf(allocation.escape)))}` : [];
    const facts = [say`Escape analysis cannot remove it: ${allocation.reason}${exit}. So each is built on the heap.`];
    const collecting = sum(spot.frames, frame => frame.collecting);
    if (collecting) facts.push(say`The collections that it set off took ${duration(collecting)}.`);
    const advice =
        ESCAPE_ADVICE[allocation.cause] || ALLOCATION_ADVICE[allocation.cause] || "Make fewer, or reuse them.";
    return {
        ...fromSpot(run, spot),
        kind: "allocation",
        title:
            allocation.cause in ALLOCATION_ADVICE
                ? say`Allocation of ${type} that escape analysis cannot remove at ${place}`
                : say`Escaping allocation of ${type} at ${place}`,
        facts,
        advice: [run.isInProgram(allocation) ? advice : LIBRARY_ALLOCATION_ADVICE],
    };
}

/**
 * @param {Run} run
 * @param {import("./spots.js").Spots} spots
 */
export function allocationFindings(run, spots) {
    return spots.find(allocationRule(run)).map(spot => allocationFinding(run, spot));
}
