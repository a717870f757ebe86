// Each area of memory as the run went on.
import {sum} from "../model/collections.js";
import {size} from "../model/words.js";
import {TimeChart, stackedAreas} from "../ui/chart.js";

/** @typedef {import("../model/run.js").Run} Run */

/**
 * @typedef {object} MemoryPlot
 * @property {string} name
 * @property {number} height
 * @property {import("../ui/chart.js").Series[]} series
 * @property {{t: number, values: number[]}[]} points In order, in bytes.
 */

const AGE_GROUPS = [
    {name: "Age 1", key: "age1", first: 1, last: 1},
    {name: "Age 2", key: "age2", first: 2, last: 2},
    {name: "Ages 3 to 6", key: "age3", first: 3, last: 6},
    {name: "Older", key: "age4", first: 7, last: Infinity},
];

/**
 * @param {Run} run
 * @returns {MemoryPlot}
 */
function heapPlot(run) {
    /** @type {(t: number, heap: import("../model/events.js").Heap) => MemoryPlot["points"][0]} */
    const point = (t, {old, survivor, eden}) => ({t, values: [old, survivor, eden]});
    const points = [
        ...run.memory.map(({t, old, survivor, eden}) =>
            point(t, {old: old.used, survivor: survivor.used, eden: eden.used}),
        ),
        ...run.collections.flatMap(gc => [point(gc.t - gc.ms, gc.before), point(gc.t, gc.after)]),
    ];
    const series = [
        {name: "Old", key: "old"},
        {name: "Survivors", key: "survivor"},
        {name: "Eden", key: "eden"},
    ];
    return {name: "Heap", height: 150, series, points: points.sort((a, b) => a.t - b.t)};
}

/**
 * @param {Run} run
 * @returns {MemoryPlot}
 */
function agesPlot(run) {
    const points = run.collections.flatMap(({t, ages = []}, i) => {
        const values = AGE_GROUPS.map(({first, last}) => sum(ages.slice(first - 1, last), bytes => bytes));
        return [
            {t, values},
            {t: (run.collections[i + 1] || {t: run.end}).t, values},
        ];
    });
    return {name: "Survivors by age", height: 60, series: AGE_GROUPS, points};
}

/**
 * @param {Run} run
 * @param {string} name
 * @param {import("../model/events.js").Area} area
 * @returns {MemoryPlot}
 */
function areaPlot(run, name, area) {
    const points = run.memory
        .filter(memory => memory[area])
        .map(memory => ({t: memory.t, values: [memory[area].used]}));
    return {name, height: 40, series: [{name: "", key: area}], points};
}

/**
 * @param {MemoryPlot} plot
 * @param {number} t
 */
function describePlot({name, series, points}, t) {
    const point = points.filter(candidate => candidate.t <= t).pop();
    return point ? series.map((part, i) => `${part.name || name} ${size(point.values[i])}`) : [];
}

/** @param {Run} run */
export function memoryView(run) {
    const plots = [
        heapPlot(run),
        agesPlot(run),
        areaPlot(run, "Metaspace", "metaspace"),
        areaPlot(run, "Code cache", "code_cache"),
        areaPlot(run, "Direct memory", "direct"),
    ];
    /** @type {import("../ui/chart.js").Track[]} */
    const tracks = plots.map(({name, height, series, points}) => ({
        name,
        series,
        height: points.some(point => point.values.some(Boolean)) ? height : 8,
        draw: period => {
            const {shapes, top} = stackedAreas(period, series, points, 1);
            return {shapes, top: size(top > 1 ? top : 0)};
        },
    }));
    return new TimeChart("Memory", run.end, tracks, ({to}) => [
        plots.flatMap(plot => describePlot(plot, to)).join(" · "),
    ]).element;
}
