// A folder in which one test makes reports and opens them.
import {execFileSync} from "node:child_process";
import {mkdirSync, writeFileSync} from "node:fs";
import {fileURLToPath} from "node:url";

/** @typedef {import("./browser.js").Browser} Browser */
/** @typedef {(workspace: Workspace, browser: Browser) => Promise<void>} Test */

export const PROGRAMS = fileURLToPath(new URL("java", import.meta.url));

export class Workspace {
    /**
     * @param {string} build
     * @param {string} jdk
     * @param {string} folder
     * @param {Browser} browser
     */
    constructor(build, jdk, folder, browser) {
        this.build = build;
        this.jdk = jdk;
        this.folder = folder;
        this.browser = browser;
        this.page = `${folder}/report.html`;
        this.cache = "off";
    }

    /**
     * @param {string} name
     * @param {string} content
     * @param {"latin1"} [encoding] With this, each character is one byte.
     */
    write(name, content, encoding) {
        const path = `${this.folder}/${name}`;
        mkdirSync(path.slice(0, path.lastIndexOf("/")), {recursive: true});
        writeFileSync(path, content, encoding);
    }

    /**
     * @param {string} command
     * @param {string[]} args
     */
    execute(command, args) {
        const env = {...process.env, JAVA_HOME: this.jdk, KILN_CACHE: this.cache, LC_ALL: "C.UTF-8"};
        execFileSync(command, args, {cwd: this.folder, env, stdio: ["ignore", "ignore", "inherit"]});
    }

    /** @param {string[]} args */
    kiln(...args) {
        this.execute(`${this.build}/bin/kiln`, args);
    }

    /**
     * Runs a class of those in java/.
     * @param {string} name
     * @param {string[]} options
     */
    run(name, ...options) {
        this.kiln(...options, "-cp", `${this.build}/classes/report`, name);
    }

    /**
     * Turns the cache on, and leaves the code of a run in it.
     * @param {string} name
     */
    warmCache(name) {
        this.cache = `${this.build}/cache`;
        this.run(name);
    }

    /**
     * Runs a class, and opens its report.
     * @param {string} name
     * @param {string[]} options
     */
    openRun(name, ...options) {
        this.run(name, `-XX:Report=${this.page}`, `-XX:ReportSources=${PROGRAMS}`, ...options);
        return this.browser.open(this.page);
    }

    /**
     * Opens the report of a log.
     * @param {string} text
     */
    openLog(text) {
        this.write("run.jsonl", text);
        this.kiln("--report", "run.jsonl", this.page);
        return this.browser.open(this.page);
    }
}
