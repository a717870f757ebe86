// Tests of the page itself: what it shows, how it is worked, and what it withstands.
import {deepEqual, equal, match, ok} from "node:assert/strict";
import {statSync} from "node:fs";
import {MadeUpLog} from "./made_up_log.js";

const NASTY = "</script><!--<script>\"'&amp;<img src=x onerror=alert(1)>\u2028\\${x}`\u{1F525}";

/** @param {string} pane */
function linked(pane) {
    return `[data-pane=${pane}] .linked`;
}

/** Three methods: main calls first, which has 60% of the time, and second, which has 30%. */
function smallLog() {
    const log = new MadeUpLog();
    const [main, first, second] = ["main", "first", "second"].map(name =>
        log.addCompiledMethod("Main", name, "Main.java", 9),
    );
    log.addSamples(main, 10);
    log.addSamples(first, 60, main);
    log.addSamples(second, 30, main);
    return log;
}

/** @type {Record<string, import("./workspace.js").Test>} */
export const pageTests = {
    async "a real run shows every form of its hot code, linked by line"(workspace, browser) {
        await workspace.openRun("Escaping$InLibrary", "-Xbatch", "-XX:PollsPerSample=100", "-Xmn8m");
        await browser.evaluate("document.querySelector('[data-kind=allocation] button').click()");
        await browser.find(linked("inlining"), "new Long");
        for (const pane of ["source", "bytecode", "ir", "llvm", "assembly"]) await browser.find(linked(pane), "");
        await browser.find("#flames .flame.tier2", "Escaping$InLibrary.main");
        for (const shape of ["polygon.tier2", ".marks.gc", "polygon.eden", "polygon.metaspace"])
            ok(await browser.evaluate(`document.querySelector("${shape}").getBBox().height > 0`), shape);
        deepEqual(browser.requests.filter(url => !url.startsWith("data:")).length, 1);
    },

    async "names and source stay text"(workspace, browser) {
        workspace.write("Odd.java", '\xEF\xBB\xBFone\r\n</script><!-- "\xFF\xE2\x80\xA8" <b>\rthree\n', "latin1");
        const log = new MadeUpLog({command: NASTY.replace(/[ /]/g, ""), options: [NASTY]});
        log.addSamples(log.addCompiledMethod(NASTY, NASTY, "Odd.java", 3), 10);
        await workspace.openLog(log.finish());
        await browser.find("[data-pane=source] .row", "three");
        deepEqual((await browser.texts("[data-pane=source] .row > :last-child")).slice(0, 3), [
            "one",
            '</script><!-- "\uFFFD\u2028" <b>',
            "three",
        ]);
        for (const place of [
            ".finding h4",
            ".facts",
            ".flame",
            ".chooser .row",
            linked("bytecode"),
            linked("assembly"),
        ])
            await browser.find(place, NASTY);
        deepEqual(await browser.texts("img, .excerpt b"), []);
    },

    async "source is found where projects keep it"(workspace, browser) {
        const files = {
            Maven: "app/src/main/java/org/demo/Maven.java",
            Beside: "app/target/classes/org/demo/Beside.java",
            Loose: "Loose.java",
            Packed: "packed/org/demo/Packed.java",
        };
        for (const [name, path] of Object.entries(files)) workspace.write(path, `package org.demo;\nclass ${name}\n`);
        workspace.execute(`${workspace.jdk}/bin/jar`, ["-cf", "lib-sources.jar", "-C", "packed", "org"]);
        workspace.write("lib.jar", "");
        workspace.write("Stranger.java", "package other;\nclass Stranger\n");
        workspace.write("private/key", "first\nsecret\n");

        const log = new MadeUpLog({directory: workspace.folder, class_path: "app/target/classes:lib.jar"});
        for (const name of [...Object.keys(files), "Stranger"])
            log.addSamples(log.addCompiledMethod(`org.demo.${name}`, "run", `${name}.java`, 3), 10);
        log.addSamples(log.addCompiledMethod("Thief", "run", "private/key", 3), 10);
        await workspace.openLog(log.finish());
        for (const name of Object.keys(files)) await browser.find(".excerpt .linked", `class ${name}`);
        equal((await browser.texts("script[data-keys*=source]")).length, Object.keys(files).length);
    },

    async "it is worked from the keyboard"(workspace, browser) {
        await workspace.openLog(smallLog().finish());
        await browser.press("2", "End");
        await browser.find("#timeline .readout", "100% in LLVM's code");
        await browser.press("3", "ArrowDown", "ArrowDown", "ArrowRight", "Enter");
        deepEqual(await browser.texts(".flame"), ["All samples", "Main.main", "Main.second"]);
        await browser.press("Escape", "/", ..."first");
        await browser.find("#flames .tools", "Matches have 240 ms, 60%");
        await browser.press("Enter", "4", "/", ..."seco", "Enter");
        await browser.find(linked("assembly"), "second");
        await browser.evaluate("document.querySelector('[data-pane=bytecode] .list').focus()");
        await browser.press("Home");
        await browser.find(".code .tools", "Main.java:1");
        deepEqual(
            await browser.texts(linked("assembly")),
            [0, 6, 12, 18, 24].map(n => `op ${n}, second`),
        );
    },

    async "it fits a narrow window, in light and dark"(workspace, browser) {
        await workspace.openLog(smallLog().finish());
        await browser.resize(360, 700);
        equal(await browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
        const background = "getComputedStyle(document.body).backgroundColor";
        await browser.prefer("dark");
        match(await browser.evaluate(background), /^rgb\(\d\d, \d\d, \d\d\)$/);
        await browser.prefer("light");
        match(await browser.evaluate(background), /^rgb\(2\d\d, 2\d\d, 2\d\d\)$/);
    },

    async "a log that was cut short and saved by an editor is shown"(workspace, browser) {
        await workspace.openLog(`\uFEFF${smallLog().lines.join("\r\n\r\n")}\r\n{"event":"sample","t":9,"x":{"y":1}`);
        await browser.find(".warning", "killed");
        await browser.find(".summary", "worked for 400 ms");
    },

    async "a log with only its first event is shown"(workspace, browser) {
        await workspace.openLog(new MadeUpLog().lines[0]);
        await browser.find(".summary", "No sample");
    },

    async "what came from the cache is said"(workspace, browser) {
        const log = smallLog();
        log.add("compile", {compile: 4, tier: 2, method: 1, cached: true, trigger: "cache"});
        log.add("cache", {action: "reject", kind: "code", count: 2, reason: "its class has changed"});
        await workspace.openLog(log.finish());
        match((await browser.texts("[data-kind=cache]"))[0], /1 of 4 compiles.*code \(2\), as “its class has changed”/);
    },

    async "code from the cache is not taken to be flawless"(workspace, browser) {
        const log = new MadeUpLog();
        log.add("method", {id: 1, name: "Main::main", class: "Main", descriptor: "()V", file: "Main.java", line: 1});
        log.add("compile", {compile: 1, tier: 2, method: 1, cached: true, trigger: "cache"});
        log.addSamples(1, 50);
        await workspace.openLog(log.finish());
        match((await browser.texts(".columns > :nth-child(2)"))[0], /Code from the cache has no findings/);
    },

    async "a scalar loop is named though the loop around it was vectorized"(workspace, browser) {
        const log = new MadeUpLog(),
            method = log.addCompiledMethod("Main", "main", "Main.java", 3);
        const inner = {method, bci: 1, line: 2, lines: [2, 2], within: 0, innermost: true, array_accesses: 1};
        const vectorized = {compile: 1, tier: 2, vectorized: true, cause: "vectorized"};
        log.add("loop", {...inner, ...vectorized});
        log.add("loop", {...inner, ...vectorized, bci: 0, line: 1, lines: [1, 3], innermost: false});
        log.add("compile", {compile: 2, tier: 1, method});
        log.add("loop", {...inner, compile: 2, tier: 1, cause: "dependence", reason: "a trip needs the last"});
        log.add("frame", {id: 1, method, bci: 1, line: 2, tier: 1, compile: 2});
        log.add("sample", {thread: 1, state: "tier1", ms: 200, count: 50, frame: 1});
        await workspace.openLog(log.finish());
        match((await browser.texts(".note[data-kind=scalar-loop]"))[0], /Main\.java:2 .*a trip needs the last/s);
    },

    async "the program is named after its class, module or JAR"(workspace, browser) {
        const starts = {
            "org.demo.Main": {command: "org.demo.Main in/put.jar", class_path: "app.jar"},
            "org.demo.Tool": {command: "demo/org.demo.Tool src/Input.java"},
            "my app.jar": {command: "my app.jar other.jar", class_path: "my app.jar"},
        };
        for (const [name, start] of Object.entries(starts)) {
            await workspace.openLog(new MadeUpLog(start).finish());
            deepEqual(await browser.texts("h1"), [name]);
        }
    },

    async "a failed compile and long collections are causes"(workspace, browser) {
        const log = smallLog();
        log.add("method", {id: 4, name: "Main::old", class: "Main", descriptor: "()V", file: "Main.java", line: 70});
        log.add("compile", {compile: 4, tier: 1, method: 4, failure: "it uses jsr"});
        log.add("frame", {id: 4, caller: 1, method: 4, bci: 0, line: 71, tier: 0});
        log.t += 400;
        log.add("sample", {thread: 1, state: "interpreter", ms: 200, count: 50, frame: 4});
        const heap = {eden: 0, survivor: 0, old: 1024};
        log.add("gc", {kind: "full", reason: "System.gc()", ms: 150, before: heap, after: heap});
        await workspace.openLog(log.finish());
        match((await browser.texts(".cause[data-kind=failure]"))[0], /Main\.java:70 200 ms 33%.*“it uses jsr”/s);
        match((await browser.texts(".cause[data-kind=collections]"))[0], /150 ms.*Remove the calls of System\.gc/s);
    },

    async "the source launcher's file is found"(workspace, browser) {
        workspace.write(
            "a folder/Spin.java",
            `class Spin {
            public static void main(String[] args) {
                long x = 1;
                for (int i = 0; i < 100_000_000; i++) x = x * 31 + i;
                System.out.println(x);
            }
        }`,
        );
        workspace.kiln(`-XX:Report=${workspace.page}`, "a folder/Spin.java", "an argument");
        await browser.open(workspace.page);
        deepEqual(await browser.texts("h1"), ["Spin.java"]);
        await browser.evaluate("document.querySelector('.summary button').click()");
        await browser.find(linked("source"), "x = x * 31 + i");
    },

    async "10,000 compiles make a small document"(workspace, browser) {
        const log = new MadeUpLog();
        for (let i = 1; i <= 10000; i++) {
            const method = log.addCompiledMethod(`Class${i % 500}`, `method${i}`, "Big.java", 30);
            if (i % 4 === 1) log.addSamples(method, 2, i > 1 ? 1 : undefined);
        }
        const text = log.finish();
        await workspace.openLog(text);
        ok(statSync(workspace.page).size < text.length / 3);
        // Only the first method is hot. Its decisions and those of the last hundred are read while the page loads.
        equal((await browser.texts("script[data-keys*=decisions][data-encoding=json]")).length, 101);
        await browser.find(".cause h4", "Class1.method1 at Big.java:2");
        await browser.press("/", ..."d9998", "Enter");
        await browser.find(linked("llvm"), "method9998");
        ok((await browser.evaluate("document.querySelectorAll('main *').length")) < 2000);
    },
};
