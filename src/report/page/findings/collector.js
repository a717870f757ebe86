// Time that the program stood still for collections.
import {greatest, groupBy, ranked, sum} from "../model/collections.js";
import {lineKey} from "../model/names.js";
import {timeOf} from "../model/run.js";
import {counted, duration, number, size} from "../model/words.js";
import {NOTABLE_SHARE, blame, code, located, say, stackOf} from "./finding.js";

/** @typedef {import("../model/run.js").Run} Run */

const COSTLY_PAUSE_SHARE = 0.1;
// A heap with more than this fraction alive has too little room.
const CROWDED = 0.5;

/** @param {import("../model/events.js").Heap} heap */
export function heapBytes(heap) {
    return heap.eden + heap.survivor + heap.old;
}

/** @param {Run} run */
function collectorAdvice(run) {
    const half = timeOf(run.collections) / 2,
        full = run.collections.filter(gc => gc.kind === "full");
    if (timeOf(run.collections.filter(gc => /System\.gc/.test(gc.reason))) > half)
        return say`Remove the calls of ${code("System.gc()")}, or use ${code("-XX:+DisableExplicitGC")}.`;
    const alive = greatest(full, gc => heapBytes(gc.after)),
        limit = greatest(run.memory, memory => memory.heap_max);
    if (alive > CROWDED * limit)
        return say`${size(alive)} of ${size(limit)} is alive. Raise ${code("-Xmx")}, or keep less.`;
    if (timeOf(full) > half) return say`Start with a larger heap (${code("-Xms")}), to collect it in full less often.`;
    return say`Allocate less, or give objects longer to die with a larger young generation (${code("-Xmn")}).`;
}

/**
 * The line of the program that set off the most collecting, if samples saw any.
 * @param {Run} run
 */
function mainTrigger(run) {
    const triggers = [...run.frames.values()]
        .filter(frame => frame.collecting)
        .map(frame => ({ms: frame.collecting, place: blame(run, stackOf(frame))}));
    const [worst] = ranked(groupBy(triggers, ({place}) => lineKey(run, place)).values(), timeOf);
    return worst ? [say`Most were set off at ${located(run, worst[0].place)}.`] : [];
}

/**
 * @param {Run} run
 * @returns {import("./finding.js").Finding[]}
 */
export function collectorFindings(run) {
    const all = run.collections,
        ms = timeOf(all);
    if (ms < NOTABLE_SHARE * run.end) return [];
    const fullCount = all.filter(gc => gc.kind === "full").length,
        full = fullCount ? number(fullCount) : "none";
    const longest = duration(greatest(all, gc => gc.ms));
    const freed = size(sum(all, gc => Math.max(heapBytes(gc.before) - heapBytes(gc.after), 0)));
    return [
        {
            kind: "collections",
            isCause: ms >= COSTLY_PAUSE_SHARE * run.end,
            ms,
            title: say`The program stood still for ${counted(all.length, "garbage collection")}`,
            facts: [
                say`They freed ${freed}, the longest took ${longest}, and ${full} went over the whole heap.`,
                ...mainTrigger(run),
            ],
            advice: collectorAdvice(run),
        },
    ];
}
