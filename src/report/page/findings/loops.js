// Hot loops, and whether their trips run side by side in vectors.
import {chainOf, ofKind} from "../model/events.js";
import {blame, isNotable, located, say} from "./finding.js";
import {fromSpot, instructionKey, isInLoop, obstacleInCallback, withInlined} from "./spots.js";

/** @typedef {import("../model/events.js").Loop} Loop */
/** @typedef {import("../model/run.js").Run} Run */
/** @typedef {import("./finding.js").Finding} Finding */
/** @typedef {import("./spots.js").Spot<Loop>} LoopSpot */

// Most loops are scalar and fine, so one needs more of the time than other causes do.
const SCALAR_LOOP_SHARE = 0.05;
const NOTED_LOOP_SHARE = 0.1;

/** @type {Record<string, string>} By what keeps the loop scalar. */
const LOOP_ADVICE = {
    call: "Make the callee small enough to inline, or move the call into a loop of its own.",
    allocation: "Move the allocation out of the loop.",
    lock: "Take the lock once, around the loop.",
    ordered: "Work on a local variable, and write the volatile or atomic one after the loop.",
    switch: "Move the switch outside, with a loop for each case, or replace it with arithmetic.",
    uncounted: "Give the loop an int counter with a fixed step, and a limit that does not change in it.",
    dependence:
        "Let no trip need what an earlier one computed: write to another array, work on several independent " +
        "sequences at once, or move the dependent step into a loop of its own.",
    access: "Lay the data out as arrays of primitives that are read and written at consecutive indices.",
    check: "Index the arrays by the counter plus a constant, so that their bounds can be checked before the loop.",
    exit: "Find where the loop ends in a first pass, and do the work in a second.",
    operation: "Replace that operation, as a division by a multiplication or a shift, or give it a loop of its own.",
    cost: "Give the loop more trips, or consecutive elements of one type to work on.",
    disabled: "Remove the option that turns vectors off.",
    other: "Make the body simpler: arithmetic on consecutive elements of primitive arrays, with no branch or call.",
};

/**
 * @param {Run} run
 * @param {Loop} loop
 */
function isInVectorizedLoop(run, loop) {
    const outers = ofKind(run.decisions(loop.compile), "loop").filter(outer => outer.vectorized && !outer.innermost);
    return outers.some(outer => outer !== loop && chainOf(loop).some(place => isInLoop(outer, place)));
}

/**
 * @param {(loops: Loop[]) => Loop | undefined} suspect
 * @returns {import("./spots.js").Rule<Loop>}
 */
function loopRule(suspect) {
    /** @param {import("../model/run.js").Frame} frame */
    const withNatives = frame => [frame, ...frame.children.filter(callee => callee.tier === undefined)];
    return {
        event: "loop",
        suspect,
        covers: isInLoop,
        charged: frame => withInlined(frame).flatMap(withNatives),
        runs: loop => loop.frequency || 0,
        subject: () => "",
    };
}

/**
 * @param {Run} run
 * @param {Loop} loop
 */
function whyScalar(run, {reason, obstacle}) {
    return obstacle ? say`${reason}, at ${located(run, blame(run, chainOf(obstacle)))}` : [reason];
}

/**
 * @param {Run} run
 * @param {LoopSpot} spot
 * @param {Finding[]} others
 * @returns {Finding[]}
 */
function scalarFindings(run, spot, others) {
    const loop = spot.decision,
        facts = [say`It runs one trip at a time: ${whyScalar(run, loop)}.`];
    if (loop.llvm && loop.llvm.length) facts.push(say`LLVM says: “${loop.llvm[0]}”.`);
    if (!loop.array_accesses) facts.push(say`It works on no array of primitives, so that is to be expected.`);
    else if (loop.tier === 1)
        facts.push(say`This is tier 1's view. LLVM, which may get around that, had not taken over.`);

    const place = run.isProgram(loop.method) ? spot.place : obstacleInCallback(run, loop);
    if (!place) return [];
    const isExplained = others.some(
        ({isCause, site}) => isCause && site && chainOf(site).some(own => isInLoop(loop, own)),
    );
    const advice = loop.array_accesses && !isExplained && LOOP_ADVICE[loop.cause];
    return [
        {
            ...fromSpot(run, spot),
            place,
            isCause: Boolean(advice) && isNotable(run, spot.ms) && run.share(spot.ms) >= SCALAR_LOOP_SHARE,
            kind: "scalar-loop",
            title: say`Loop not vectorized at ${located(run, place)}`,
            facts,
            advice: advice ? [advice] : undefined,
        },
    ];
}

/**
 * @param {Run} run
 * @param {LoopSpot} spot
 * @returns {Finding}
 */
function vectorFinding(run, spot) {
    const {lanes, by} = spot.decision;
    return {
        ...fromSpot(run, spot),
        isCause: false,
        kind: "vector-loop",
        title: say`Loop vectorized at ${located(run, spot.place)}`,
        facts: [
            say`${by === "llvm" ? "LLVM" : "kiln's own pass"} runs ${lanes || "several"} of its trips side by side.`,
        ],
    };
}

/**
 * Hot loops that have no vector form of their own, where later code has vectorized a loop around them.
 * @param {Run} run
 * @param {import("./spots.js").Spots} spots
 * @param {import("./spots.js").Rule<Loop>} scalarRule
 * @returns {Finding[]}
 */
function innerLoopFindings(run, spots, scalarRule) {
    const loops = spots.examined.flatMap(({decisions}) => ofKind(decisions, "loop"));
    const enclosed = new Set(loops.filter(loop => isInVectorizedLoop(run, loop)).map(instructionKey));
    return spots
        .find(scalarRule, true)
        .filter(({decision}) => decision.cause in LOOP_ADVICE && enclosed.has(instructionKey(decision)))
        .map(spot => ({
            ...fromSpot(run, spot),
            isCause: false,
            kind: "scalar-loop",
            title: say`Loop not vectorized by itself at ${located(run, spot.place)}`,
            facts: [
                say`Its own trips cannot run side by side: ${whyScalar(run, spot.decision)}.`,
                say`LLVM's code does that with the trips of a loop around it instead.`,
            ],
        }));
}

/**
 * @param {Run} run
 * @param {import("./spots.js").Spots} spots
 * @param {Finding[]} others Those about calls and allocations, which explain a loop that has them.
 */
export function loopFindings(run, spots, others) {
    /** @param {Loop} loop */
    const isScalar = loop => loop.innermost && loop.cause !== "removed" && !isInVectorizedLoop(run, loop);
    const scalar = loopRule(loops => (loops.some(loop => loop.vectorized) ? undefined : loops.find(isScalar)));
    const vector = loopRule(loops => loops.find(loop => loop.vectorized && !isInVectorizedLoop(run, loop)));
    /** @param {Finding} finding */
    const matters = ({isCause, ms, advice}) => isCause || run.share(ms) >= NOTED_LOOP_SHARE || (run.isBrief && advice);
    const findings = [
        ...spots.find(scalar).flatMap(spot => scalarFindings(run, spot, others)),
        ...spots.find(vector).map(spot => vectorFinding(run, spot)),
    ];
    return [...findings.filter(matters), ...innerLoopFindings(run, spots, scalar)];
}
