// Drives one headless Chromium through its DevTools pipe, which opens no port.
import {spawn} from "node:child_process";
import {pathToFileURL} from "node:url";

const OPTIONS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--remote-debugging-pipe",
];

/** @typedef {{id?: number, method?: string, params?: any, result?: any, error?: {message: string}}} Message */

export class Browser {
    /** @param {string} profile A folder for the browser's own files. */
    constructor(profile) {
        // Chromium refuses to start as root with its sandbox on.
        const sandbox = process.getuid() === 0 ? ["--no-sandbox"] : [];
        this.process = spawn(
            process.env.CHROMIUM || "chromium",
            [...OPTIONS, ...sandbox, `--user-data-dir=${profile}`],
            {stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"]},
        );
        this.input = this.process.stdio[3];
        /** @type {Map<number | string, (message: Message) => void>} By a command's number or an event's name. */
        this.waiting = new Map();
        /** @type {string[]} What the page has thrown or been refused since it was opened. */
        this.errors = [];
        /** @type {string[]} */
        this.requests = [];
        /** @type {string | undefined} */
        this.session = undefined;
        this.commandCount = 0;

        /** @type {() => void} Without this, Node.js would run out of things to wait for, and end as if all passed. */
        this.onExit = () => {
            throw new Error("Chromium has ended");
        };
        this.process.on("exit", () => this.onExit());

        let rest = "";
        this.process.stdio[4].setEncoding("utf8").on("data", text => {
            const messages = (rest + text).split("\0");
            rest = messages.pop() || "";
            for (const message of messages) this.receive(JSON.parse(message));
        });
    }

    /** @param {Message} message */
    receive(message) {
        const {method, params} = message;
        if (method === "Runtime.exceptionThrown") this.errors.push(params.exceptionDetails.exception.description);
        if (method === "Log.entryAdded" && params.entry.level === "error") this.errors.push(params.entry.text);
        if (method === "Network.requestWillBeSent") this.requests.push(params.request.url);
        const waiter = this.waiting.get(message.id || method || "");
        if (waiter) waiter(message);
    }

    /**
     * @param {number | string} key
     * @returns {Promise<Message>}
     */
    next(key) {
        return new Promise(resolve => this.waiting.set(key, resolve));
    }

    /**
     * @param {string} method
     * @param {object} params
     */
    async send(method, params = {}) {
        const id = ++this.commandCount;
        this.input.write(`${JSON.stringify({id, method, params, sessionId: this.session})}\0`);
        const {result, error} = await this.next(id);
        if (error) throw new Error(`${method}: ${error.message}`);
        return result;
    }

    async start() {
        const {targetId} = await this.send("Target.createTarget", {url: "about:blank"});
        this.session = (await this.send("Target.attachToTarget", {targetId, flatten: true})).sessionId;
        for (const domain of ["Page", "Runtime", "Log", "Network"]) await this.send(`${domain}.enable`);
        await this.resize(1280, 900);
    }

    /** @param {string} file */
    async open(file) {
        this.errors = [];
        this.requests = [];
        const loaded = this.next("Page.loadEventFired");
        await this.send("Page.navigate", {url: pathToFileURL(file).href});
        await loaded;
    }

    /**
     * @param {number} width
     * @param {number} height
     */
    resize(width, height) {
        return this.send("Emulation.setDeviceMetricsOverride", {width, height, deviceScaleFactor: 1, mobile: false});
    }

    /** @param {"light" | "dark"} value */
    prefer(value) {
        return this.send("Emulation.setEmulatedMedia", {features: [{name: "prefers-color-scheme", value}]});
    }

    /** @param {string} expression */
    async evaluate(expression) {
        const answer = await this.send("Runtime.evaluate", {expression, returnByValue: true, awaitPromise: true});
        if (answer.exceptionDetails) throw new Error(`${expression}: ${answer.result.description}`);
        return answer.result.value;
    }

    /**
     * @param {string} selector
     * @returns {Promise<string[]>}
     */
    texts(selector) {
        return this.evaluate(`[...document.querySelectorAll(${JSON.stringify(selector)})].map(e => e.textContent)`);
    }

    /**
     * Waits for an element whose text includes something, for half a minute.
     * @param {string} selector
     * @param {string} text
     */
    async find(selector, text) {
        for (let tries = 0; tries < 600; tries++) {
            if ((await this.texts(selector)).some(found => found.includes(text))) return;
            await new Promise(resolve => setTimeout(resolve, 50));
        }
        throw new Error(`No ${selector} holds ${text}, only ${await this.texts(selector)}\n${this.errors}`);
    }

    /** @param {string[]} keys Characters, or names such as ArrowDown. */
    async press(...keys) {
        for (const key of keys) {
            const text = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
            await this.send("Input.dispatchKeyEvent", {type: "keyDown", key, text});
            await this.send("Input.dispatchKeyEvent", {type: "keyUp", key});
        }
    }

    async close() {
        this.session = undefined;
        this.send("Browser.close");
        await new Promise(resolve => (this.onExit = () => resolve(null)));
    }
}
