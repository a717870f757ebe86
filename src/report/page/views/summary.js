// What was run, and where its time went.
import {busiest} from "../findings/tiers.js";
import {groupBy, ranked, sum} from "../model/collections.js";
import {methodName, placeName} from "../model/names.js";
import {STATES, timeByState, timeOf} from "../model/run.js";
import {counted, duration, listed, percent} from "../model/words.js";
import {button, div, html, legend, span, table} from "../ui/dom.js";

/** @typedef {import("../model/events.js").Sample} Sample */
/** @typedef {import("../model/run.js").Run} Run */

const HOT_METHODS = 6;
const FEW_SAMPLES = 25;
const MENTIONED_SHARE = 0.03;

/** @param {Run} run */
function commandOf(run) {
    return (run.start.command || "").replace(/^jdk\.compiler\/com\.sun\.tools\.javac\.launcher\.\w+ /, "");
}

/** @param {Run} run */
export function programName(run) {
    const command = commandOf(run),
        jar = run.start.class_path || "";
    // The arguments follow after a space, but the path of a source file or a JAR may have spaces too.
    const source = command !== run.start.command && /^.*?\.java(?= |$)/.exec(command);
    const isJar = jar.endsWith(".jar") && command.startsWith(jar);
    const path = source ? source[0] : isJar ? jar : command.split(" ")[0];
    return path.slice(path.lastIndexOf("/") + 1) || "A Java program";
}

/** @param {Run} run */
export function runFacts(run) {
    const start = run.start;
    const facts = [
        duration(run.end),
        counted(run.compiles.size, "compile"),
        counted(
            sum(run.deoptimizations, event => event.count || 1),
            "deoptimization",
        ),
        counted(run.collections.length, "collection"),
    ];
    const setting = [
        `kiln ${start.kiln}`,
        start.java_version ? `Java ${start.java_version}` : "",
        counted(start.cores, "core"),
        new Date(start.epoch_ms).toLocaleString(),
    ];
    const command = html("code", {}, [...(start.options || []), commandOf(run)].join(" "));
    return html(
        "details",
        {class: "facts"},
        html("summary", {}, facts.join(" · ")),
        html("p", {}, setting.filter(Boolean).join(" · ")),
        html("p", {}, command),
    );
}

/**
 * A bar with a part for each state.
 * @param {Sample[]} samples
 * @param {number} whole The time that would fill it.
 */
function stateBar(samples, whole) {
    const times = timeByState(samples);
    return div(
        "states",
        ...STATES.filter(state => times.has(state.key)).map(state => {
            const ms = times.get(state.key) || 0;
            return html("span", {
                class: state.key,
                style: `width:${(100 * ms) / whole}%`,
                title: `${state.name}: ${duration(ms)}`,
            });
        }),
    );
}

/** @param {Run} run */
function timeSentences(run) {
    const times = timeByState(run.work),
        others = timeOf(run.samples) - run.workTime;
    const shares = ranked(STATES, state => times.get(state.key) || 0)
        .filter(state => run.share(times.get(state.key) || 0) >= MENTIONED_SHARE)
        .map(state => `${percent(times.get(state.key) || 0, run.workTime)} ${state.phrase}`);
    const llvm = sum(run.compiles.values(), compile => (compile.tier === 2 && !compile.cached && compile.ms) || 0);
    const count = run.workSamples;
    return [
        `The program worked for ${duration(run.workTime)} of processor time: ${listed(shares)}.`,
        others >= 1 ? `Start-up and kiln's compiler took another ${duration(others)}.` : "",
        llvm ? `LLVM spent ${duration(llvm)} compiling, in a process of its own.` : "",
        count < FEW_SAMPLES ? `That is only ${counted(count, "sample")}, so the times are rough.` : "",
    ]
        .filter(Boolean)
        .join(" ");
}

/**
 * @param {Run} run
 * @param {import("./compiles.js").OpenCompile} open
 */
function hotMethods(run, open) {
    const methods = [...groupBy(run.work, sample => run.frameOf(sample).method).values()];
    const hottest = ranked(
        methods.map(samples => ({samples, ms: timeOf(samples)})),
        ({ms}) => ms,
    ).slice(0, HOT_METHODS);
    return table(
        ["Method", "Busiest line", "Own time", "By tier"],
        hottest.map(({samples, ms}) => {
            const {place} = busiest(run, samples),
                method = run.method(place.method);
            const [compile] = ranked(
                groupBy(samples, sample => run.frameOf(sample).compile),
                ([, own]) => timeOf(own),
            )[0];
            const name = html("code", {title: method.name + method.descriptor}, methodName(method));
            return [
                compile === undefined ? name : button({class: "link"}, () => open(compile, place), name),
                html("code", {}, placeName(run, place)),
                span("", duration(ms), span("faint", ` ${percent(ms, run.workTime)}`)),
                stateBar(samples, hottest[0].ms),
            ];
        }),
    );
}

/**
 * @param {Run} run
 * @param {import("./compiles.js").OpenCompile} open
 */
export function timeSummary(run, open) {
    if (!run.workTime) {
        const why = run.option(/SampleInterval=0$/) ? "sampling was off" : "it was too brief, or only waited";
        return div("card summary", html("p", {}, `No sample found the program at work: ${why}.`));
    }
    const times = timeByState(run.work);
    return div(
        "card summary",
        html("p", {}, timeSentences(run)),
        stateBar(run.work, run.workTime),
        legend(STATES.filter(state => times.has(state.key))),
        hotMethods(run, open),
    );
}
