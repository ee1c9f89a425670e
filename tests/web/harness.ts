// Opens exported pages in Chromium, with a clock that the test advances.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, type Browser, type Frame, type Page } from "playwright-core";

declare global {
  interface Window {
    probe: {
      exports: PlayerExports;
      milliseconds: number;
      callbacks: FrameRequestCallback[];
      soundCount: number;
      gamepads: unknown[];
    };
  }
}

/** Holds the pages and `games.json`, which tests/product/web.rs has written. */
export const directory = process.env.TENLINER_PAGES ?? assert.fail("TENLINER_PAGES is not set");

export function launchBrowser(): Promise<Browser> {
  const executablePath = process.env.PATH?.split(delimiter)
    .map((entry) => join(entry, "chromium"))
    .find(existsSync);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Runs in the page before its own script. */
function installProbe(): void {
  const probe = { milliseconds: 0, callbacks: [], soundCount: 0, gamepads: [] } as unknown as Window["probe"];
  window.probe = probe;
  Math.random = () => 0;
  performance.now = () => probe.milliseconds;
  window.requestAnimationFrame = (callback) => probe.callbacks.push(callback);
  navigator.getGamepads = () => probe.gamepads as Gamepad[];
  AudioBufferSourceNode.prototype.start = () => void probe.soundCount++;
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = (async (module: WebAssembly.Module, imports: WebAssembly.Imports) => {
    const instance = await instantiate(module, imports);
    probe.exports = instance.exports as unknown as PlayerExports;
    return instance;
  }) as typeof instantiate;
}

function computeSha1(bytes: Uint8Array): string {
  return createHash("sha1").update(bytes).digest("hex");
}

/** The errors and the network requests since the last `GamePage.assertNoFaults`. */
const faults: string[] = [];
/** By whether they emulate a phone. A tab is reused, because starting its process costs more than a test. */
const tabs = new Map<boolean, Page>();

async function createTab(browser: Browser, isPhone: boolean): Promise<Page> {
  const viewport = isPhone ? { width: 360, height: 640 } : { width: 1000, height: 700 };
  const page = await browser.newPage({ viewport, hasTouch: isPhone });
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => /^(file|data):/.test(request.url()) || faults.push(request.url()));
  await page.addInitScript(installProbe);
  tabs.set(isPhone, page);
  return page;
}

export class GamePage {
  readonly page: Page;
  /** The frame that holds the game. */
  readonly frame: Frame;

  private constructor(page: Page, frame: Frame) {
    this.page = page;
    this.frame = frame;
  }

  /** With `isEmbedded`, the game is in an iframe of a page that can scroll. */
  static async open(browser: Browser, name: string, { isPhone = false, isEmbedded = false } = {}): Promise<GamePage> {
    const page = tabs.get(isPhone) ?? (await createTab(browser, isPhone));
    let path = join(directory, `${name}.html`);
    if (isEmbedded) {
      path = join(directory, `${name}-outer.html`);
      const iframe = `<iframe src="${name}.html" style="border:0;width:100%;height:600px"></iframe>`;
      writeFileSync(path, `<!doctype html><body style="margin:0;height:3000px">${iframe}`);
    }
    await page.goto(pathToFileURL(path).href);
    const frame = page.frames().at(-1)!;
    await frame.waitForFunction(() => performance.getEntriesByName("first-frame").length > 0, null, { polling: 10 });
    return new GamePage(page, frame);
  }

  /** Advances the page's clock by `frameCount` emulated frames, on a display of `refreshRate`. */
  advance(frameCount: number, refreshRate = 60): Promise<void> {
    return this.frame.evaluate(
      ([frameCount, refreshRate]) => {
        const { probe } = window;
        const { framesPerSecond } = JSON.parse(document.getElementById("game")!.textContent);
        const end = probe.milliseconds + (frameCount * 1000) / framesPerSecond;
        while (probe.milliseconds < end) {
          probe.milliseconds = Math.min(end, probe.milliseconds + 1000 / refreshRate);
          for (const callback of probe.callbacks.splice(0)) callback(probe.milliseconds);
        }
      },
      [frameCount, refreshRate],
    );
  }

  /** Holds a finger on the element that `selector` matches while `action` runs. */
  async touch(selector: string, action: () => Promise<void> = async () => {}): Promise<void> {
    const box = (await this.frame.locator(selector).boundingBox()) ?? assert.fail(`${selector} is not visible`);
    const session = await this.page.context().newCDPSession(this.page);
    const touchPoints = [{ x: box.x + box.width / 2, y: box.y + box.height / 2 }];
    await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
    await action();
    await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  }

  /** Returns the SHA-1 of the canvas as RGB. */
  async hashPicture(): Promise<string> {
    const pixels = await this.frame.evaluate(() => {
      const canvas = document.querySelector("canvas")!;
      const { data } = canvas.getContext("2d")!.getImageData(0, 0, canvas.width, canvas.height);
      return new Uint8Array(data.buffer).toBase64();
    });
    return computeSha1(Buffer.from(pixels, "base64").filter((_, index) => index % 4 !== 3));
  }

  /** Returns the machine's devices as JSON, followed by its RAM, in Base64. */
  #encodeMachine(): Promise<string> {
    return this.frame.evaluate(() => {
      const { exports } = window.probe;
      const length = exports.encode_machine();
      const address = exports.resize_buffer(length);
      return new Uint8Array(exports.memory.buffer, address, length).toBase64();
    });
  }

  async hashMachine(): Promise<string> {
    return computeSha1(Buffer.from(await this.#encodeMachine(), "base64"));
  }

  /** Reads a byte of a machine whose RAM ends at address 65535. */
  async peek(address: number): Promise<number | undefined> {
    return Buffer.from(await this.#encodeMachine(), "base64").at(address - 0x10000);
  }

  /** Fails if the page has raised an error or made a request. */
  assertNoFaults(): void {
    assert.deepEqual(faults.splice(0), []);
  }
}
