// Plots above one another on a shared axis of time, with a cursor and zoom.
import {clamp, greatest, sum} from "../model/collections.js";
import {duration} from "../model/words.js";
import {button, div, html, legend, onKeys, span, svg} from "./dom.js";

/** @typedef {{from: number, to: number}} Period In milliseconds. */
/** @typedef {{name: string, key: string}} Series The key is the class of a colour. */

/**
 * @typedef {object} Track
 * @property {string} name
 * @property {number} height In pixels.
 * @property {Series[]} series For the legend.
 * @property {(period: Period) => {shapes: SVGElement[], top?: string}} draw `top` is the value at the upper edge.
 */

/** The steps of the cursor across a chart. */
export const SLICES = 100;
// A plot's own units, in both directions.
const EXTENT = 1000;
const SHORTEST_PERIOD = 1;

/**
 * @param {Period} period
 * @param {number} t
 */
function across({from, to}, t) {
    return (EXTENT * (t - from)) / (to - from);
}

/**
 * Areas on top of one another.
 * @param {Period} period
 * @param {Series[]} series
 * @param {{t: number, values: number[]}[]} points In order, with a value for each series.
 * @param {number} least The least value for the upper edge.
 */
export function stackedAreas(period, series, points, least) {
    const shown = points.filter(
        (_, i) => (points[i + 1] || points[i]).t >= period.from && (points[i - 1] || points[i]).t <= period.to,
    );
    const top = greatest(shown, point => sum(point.values, value => value), least);
    /** @param {number} count */
    const outline = count =>
        shown.map(({t, values}) => {
            const height = (EXTENT * sum(values.slice(0, count), value => value)) / top;
            return `${across(period, t).toFixed(1)},${(EXTENT - height).toFixed(1)}`;
        });
    return {
        top,
        shapes: series.map(({key}, i) =>
            svg("polygon", {class: key, points: [...outline(i + 1), ...outline(i).reverse()].join(" ")}),
        ),
    };
}

/**
 * A mark for each event, as wide as it lasted.
 * @param {Period} period
 * @param {string} key
 * @param {{t: number, ms?: number}[]} events
 */
export function marks(period, key, events) {
    // Many events fall on the same spot.
    const boxes = new Set(
        during(period, events).map(({t, ms = 0}) => {
            const left = Math.round(clamp(across(period, t - ms), 0, EXTENT)),
                right = Math.round(clamp(across(period, t), 0, EXTENT));
            return `M${left},200H${right}V800H${left}Z`;
        }),
    );
    return svg("path", {class: `marks ${key}`, d: [...boxes].join("")});
}

/**
 * @template {{t: number, ms?: number}} Event
 * @param {Period} period
 * @param {Event[]} events
 */
export function during({from, to}, events) {
    return events.filter(({t, ms = 0}) => t >= from && t - ms <= to);
}

/** @param {Period} period */
function axisLabels(period) {
    const rough = (period.to - period.from) / 6,
        power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find(factor => factor * power >= rough) || 10),
        labels = [];
    for (let t = Math.ceil(period.from / step) * step; across(period, t) < 0.96 * EXTENT; t += step) {
        const text = t >= 1000 ? `${Number((t / 1000).toFixed(4))} s` : `${Number(t.toFixed(2))} ms`;
        labels.push(html("span", {style: `left:${(100 * across(period, t)) / EXTENT}%`}, text));
    }
    return labels;
}

export class TimeChart {
    /**
     * @param {string} label
     * @param {number} end
     * @param {Track[]} tracks
     * @param {(period: Period) => import("./dom.js").Child[]} describe Says what is under the cursor.
     */
    constructor(label, end, tracks, describe) {
        this.end = end;
        this.tracks = tracks;
        this.describe = describe;
        this.period = {from: 0, to: end};
        this.slice = SLICES / 2;
        // A click holds the cursor still, so that the mouse can go on to what is listed.
        this.isHeld = false;
        this.cursor = div("cursor");
        this.plots = html("div", {class: "plots", tabindex: 0, role: "slider", "aria-label": label, "data-first": ""});
        this.readout = html("div", {class: "readout", "aria-live": "polite"});
        this.element = div(
            "card chart",
            div(
                "tools",
                span(
                    "faint grows",
                    "Point or use the arrows to read it. Click to hold, and drag or press + and − to zoom.",
                ),
                button({"aria-label": "Zoom in"}, () => this.zoom(0.5), "+"),
                button({"aria-label": "Zoom out"}, () => this.zoom(2), "−"),
                button({}, () => this.zoom(Infinity), "All"),
            ),
            this.plots,
            this.readout,
        );
        this.listen();
        this.draw();
    }

    listen() {
        /** @param {MouseEvent} event */
        const sliceAt = event => {
            const box = this.plots.getBoundingClientRect();
            return clamp(Math.floor((SLICES * (event.clientX - box.left)) / box.width), 0, SLICES - 1);
        };
        let pressed = -1;
        this.plots.addEventListener("pointerdown", event => (pressed = sliceAt(event)));
        this.plots.addEventListener("pointerleave", () => (pressed = -1));
        this.plots.addEventListener("pointermove", event => {
            if (pressed >= 0) this.markSlices(Math.min(pressed, sliceAt(event)), Math.max(pressed, sliceAt(event)));
            else if (!this.isHeld && sliceAt(event) !== this.slice) this.moveTo(sliceAt(event));
        });
        this.plots.addEventListener("pointerup", event => {
            const slice = sliceAt(event),
                isDrag = pressed >= 0 && Math.abs(slice - pressed) > 1;
            if (isDrag) this.show(this.timeAt(Math.min(pressed, slice)), this.timeAt(Math.max(pressed, slice) + 1));
            this.isHeld = !isDrag && !(this.isHeld && slice === this.slice);
            this.moveTo(slice);
            pressed = -1;
        });
        onKeys(this.plots, {
            ArrowLeft: () => this.moveTo(this.slice - 1),
            ArrowRight: () => this.moveTo(this.slice + 1),
            PageUp: () => this.moveTo(this.slice - SLICES / 10),
            PageDown: () => this.moveTo(this.slice + SLICES / 10),
            Home: () => this.moveTo(0),
            End: () => this.moveTo(SLICES - 1),
            "+": () => this.zoom(0.5),
            "=": () => this.zoom(0.5),
            "-": () => this.zoom(2),
            Escape: () => this.zoom(Infinity),
        });
    }

    /** @param {number} slice */
    timeAt(slice) {
        return this.period.from + (slice * (this.period.to - this.period.from)) / SLICES;
    }

    /**
     * Keeps the cursor's time where it is.
     * @param {number} factor
     */
    zoom(factor) {
        const length = Math.min((this.period.to - this.period.from) * factor, this.end);
        const from = this.timeAt(this.slice) - (length * this.slice) / SLICES;
        this.show(from, from + length);
        this.moveTo(this.slice);
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    show(from, to) {
        const length = clamp(to - from, SHORTEST_PERIOD, this.end),
            start = clamp(from, 0, this.end - length);
        this.period = {from: start, to: start + length};
        this.draw();
    }

    /** @param {number} slice Going past an edge scrolls. */
    moveTo(slice) {
        this.slice = clamp(slice, 0, SLICES - 1);
        const excess = slice - this.slice;
        if (excess) this.show(this.timeAt(excess), this.timeAt(SLICES + excess));
        const period = {from: this.timeAt(this.slice), to: this.timeAt(this.slice + 1)};
        this.markSlices(this.slice, this.slice);
        this.plots.setAttribute("aria-valuenow", String(this.slice));
        this.plots.setAttribute("aria-valuetext", duration(period.from));
        this.readout.replaceChildren(div("", html("b", {}, `At ${duration(period.from)} `), ...this.describe(period)));
    }

    /**
     * @param {number} first
     * @param {number} last
     */
    markSlices(first, last) {
        this.cursor.style.cssText = `left:${(100 * first) / SLICES}%;width:${(100 * (last + 1 - first)) / SLICES}%`;
    }

    draw() {
        const tracks = this.tracks.map(({name, height, series, draw}) => {
            const {shapes, top} = draw(this.period);
            const plot = svg(
                "svg",
                {viewBox: `0 0 ${EXTENT} ${EXTENT}`, preserveAspectRatio: "none", height},
                ...shapes,
            );
            return div(
                "track",
                div("caption", span("", name), top ? span("faint", `up to ${top}`) : null, legend(series)),
                plot,
            );
        });
        this.plots.replaceChildren(...tracks, div("axis", ...axisLabels(this.period)), this.cursor);
    }
}
