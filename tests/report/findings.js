// Runs programs with a planted cause of slowness, and some with none, and reads the findings on their pages.
import {deepEqual, match, ok} from "node:assert/strict";
import {readFileSync} from "node:fs";
import {PROGRAMS} from "./workspace.js";

/** @typedef {import("./workspace.js").Test} Test */

/** For each file, the kind of finding and its words. A comment that names a nested class marks that one's line. */
const PLANTED = {
    Megamorphic: {kind: "megamorphic", words: "Megamorphic call"},
    Deoptimizing: {kind: "deoptimization", words: "Deoptimization"},
    Scalar: {kind: "scalar-loop", words: "not vectorized"},
    Escaping: {kind: "allocation", words: "allocation"},
    Oversized: {kind: "not-inlined", words: "too big to inline"},
};
const CLEAN = ["Saxpy", "Objects", "Phases", "Recursion"];

/** @type {Record<string, Test>} */
export const findingTests = {
    async "time in the interpreter is traced to its option"(workspace, browser) {
        await workspace.openRun("Scalar$Briefly", "-Xint");
        match((await browser.texts(".cause[data-kind=interpreter]"))[0], /Briefly\.accumulate.*Run without -Xint/);
    },
};

for (const [file, {kind, words}] of Object.entries(PLANTED)) {
    readFileSync(`${PROGRAMS}/${file}.java`, "utf8")
        .split("\n")
        .forEach((line, index) => {
            const [, variant] = /\/\/ (\w+)$/.exec(line) || [];
            if (!variant) return;
            findingTests[`${file}.${variant} has its cause and line named`] = async (workspace, browser) => {
                await workspace.openRun(`${file}$${variant}`);
                const titles = await browser.texts(`[data-kind=${kind}] h4`),
                    place = new RegExp(`${file}.java:${index + 1}\\b`);
                ok(
                    titles.some(title => title.toLowerCase().includes(words.toLowerCase()) && place.test(title)),
                    `${place} is not among:\n${(await browser.texts(".finding h4")).join("\n")}`,
                );
            };
        });
}

for (const variant of CLEAN) {
    findingTests[`Clean.${variant} raises no alarm`] = async (workspace, browser) => {
        await workspace.openRun(`Clean$${variant}`);
        await browser.find(".summary", "The program worked for");
        deepEqual(await browser.texts(".cause h4"), []);
    };
}
