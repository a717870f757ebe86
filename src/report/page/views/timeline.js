// The time in each tier as the run went on, with its compiles, deoptimizations and collections.
import {heapBytes} from "../findings/collector.js";
import {clamp, ranked, sum} from "../model/collections.js";
import {compileKind, methodName, placeName} from "../model/names.js";
import {STATES} from "../model/run.js";
import {duration, listed, percent, rounded, size} from "../model/words.js";
import {SLICES, TimeChart, during, marks, stackedAreas} from "../ui/chart.js";
import {button, html, span} from "../ui/dom.js";

/** @typedef {import("../model/run.js").Run} Run */
/** @typedef {import("../ui/chart.js").Period} Period */

const LISTED_EVENTS = 4;
// A sample that stands for several is spread over this fraction of the time before it, as the log merges them.
const MERGED_FRACTION = 0.01;
// Slices shorter than the sampler's step would show only its rhythm.
const SHORTEST_SLICE_MS = 8;

/**
 * The processor time in each state, for each of some equal slices of a period.
 * @param {Run} run
 * @param {Period} period
 * @param {number} count
 */
function timeInSlices(run, {from, to}, count) {
    const width = (to - from) / count,
        slices = Array.from({length: count}, () => STATES.map(() => 0));
    for (const sample of run.samples) {
        const state = STATES.findIndex(({key}) => key === sample.state);
        if (state < 0) continue;
        const length = Math.max(sample.ms, (sample.count || 1) > 1 ? MERGED_FRACTION * sample.t : 0),
            start = sample.t - length;
        const first = Math.max(Math.floor((start - from) / width), 0);
        for (let i = first; i < count && from + i * width < sample.t; i++) {
            const overlap = Math.min(sample.t, from + (i + 1) * width) - Math.max(start, from + i * width);
            slices[i][state] += (sample.ms * overlap) / length;
        }
    }
    return slices;
}

/**
 * @param {Run} run
 * @returns {import("../ui/chart.js").Track}
 */
function tierTrack(run) {
    return {
        name: "Cores in use",
        height: 130,
        series: STATES.filter(({key}) => run.samples.some(sample => sample.state === key)),
        draw: period => {
            const count = clamp(Math.round((period.to - period.from) / SHORTEST_SLICE_MS), 1, SLICES);
            const width = (period.to - period.from) / count;
            const points = timeInSlices(run, period, count).flatMap((times, i) =>
                [i, i + 1].map(edge => ({t: period.from + edge * width, values: times.map(ms => ms / width)})),
            );
            const {shapes, top} = stackedAreas(period, STATES, points, 1);
            return {shapes, top: rounded(top)};
        },
    };
}

/**
 * @param {string} name
 * @param {{name: string, key: string, events: {t: number, ms?: number}[]}[]} series
 * @returns {import("../ui/chart.js").Track}
 */
function eventTrack(name, series) {
    return {
        name,
        height: 22,
        series,
        draw: period => ({shapes: series.map(({key, events}) => marks(period, key, events))}),
    };
}

/**
 * @param {Run} run
 * @param {Period} period
 * @param {import("./compiles.js").OpenCompile} open
 */
function describeMoment(run, period, open) {
    const [times] = timeInSlices(run, period, 1),
        busy = sum(times, ms => ms);
    const states = STATES.flatMap((state, i) => (times[i] ? [`${percent(times[i], busy)} ${state.phrase}`] : []));
    const events = [
        ...during(period, run.deoptimizations).map(
            event => () =>
                button(
                    {class: "link"},
                    () => open(event.compile, event),
                    `Deoptimization at ${placeName(run, event)}: ${event.reason}`,
                ),
        ),
        ...during(period, run.collections).map(
            gc => () =>
                span(
                    "",
                    `Collection (${gc.kind}) in ${duration(gc.ms)}: `,
                    `${size(heapBytes(gc.before))} to ${size(heapBytes(gc.after))}`,
                ),
        ),
        ...ranked(during(period, [...run.compiles.values()]), compile => compile.ms || 0).map(
            compile => () =>
                button(
                    {class: "link"},
                    () => open(compile.compile),
                    `Compile of ${methodName(run.method(compile.method))}, ${compileKind(compile)}`,
                ),
        ),
    ];
    const items = events.slice(0, LISTED_EVENTS).map(make => html("li", {}, make()));
    if (events.length > LISTED_EVENTS)
        items.push(html("li", {class: "faint"}, `and ${events.length - LISTED_EVENTS} more`));
    return [listed(states) || "no sample", html("ul", {}, ...items)];
}

/**
 * @param {Run} run
 * @param {import("./compiles.js").OpenCompile} open
 */
export function timelineView(run, open) {
    const compiles = [...run.compiles.values()];
    /** @param {number} tier */
    const compilesBy = tier => ({...STATES[tier], events: compiles.filter(compile => compile.tier === tier)});
    const tracks = [
        tierTrack(run),
        eventTrack("Compiles", [compilesBy(2), compilesBy(1)]),
        eventTrack("Deoptimizations", [{name: "", key: "setback", events: run.deoptimizations}]),
        eventTrack("Collections", [
            {name: "Young", key: "gc", events: run.collections.filter(gc => gc.kind !== "full")},
            {name: "Full", key: "setback", events: run.collections.filter(gc => gc.kind === "full")},
        ]),
    ];
    return new TimeChart("Timeline", run.end, tracks, period => describeMoment(run, period, open)).element;
}
