// Plays exported pages. tests/product/web.rs runs this, and supplies the results of native runs.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { GamePage, directory, launchBrowser } from "./harness.ts";

interface Playthrough {
  name: string;
  isTouch: boolean;
  startFrameCount: number;
  pressFrameCount: number;
  /** Playwright's names of keys, or the labels of touch buttons. */
  presses: string[];
  expectedPicture: string;
  expectedMachine: string;
}

/** The addresses at which the game `probe` stores the code of INKEY$, and a count of its loop. */
const KEY_ADDRESS = 40000;
const COUNTER_ADDRESS = 40001;

const playthroughs: Playthrough[] = JSON.parse(readFileSync(join(directory, "games.json"), "utf8"));
const browser = await launchBrowser();
after(() => browser.close());

async function readKey(game: GamePage): Promise<string> {
  await game.advance(60);
  return String.fromCharCode((await game.peek(KEY_ADDRESS))!).replace("\0", "");
}

for (const { name, isTouch, startFrameCount, pressFrameCount, presses, ...expected } of playthroughs) {
  test(`${name} matches the native run when played by ${isTouch ? "touch in an iframe" : "keyboard"}`, async () => {
    const game = await GamePage.open(browser, name, { isPhone: isTouch, isEmbedded: isTouch });
    const advance = (frameCount: number) => game.advance(frameCount, isTouch ? 30 : 144);
    await advance(startFrameCount);
    for (const press of presses) {
      if (isTouch) {
        await game.touch(`#buttons [aria-label="${press}"]`, () => advance(pressFrameCount));
      } else {
        await game.page.keyboard.down(press);
        await advance(pressFrameCount);
        await game.page.keyboard.up(press);
      }
      await advance(pressFrameCount);
    }
    assert.equal(await game.hashMachine(), expected.expectedMachine);
    assert.equal(await game.hashPicture(), expected.expectedPicture);
    game.assertNoFaults();
  });
}

test("keys reach an embedded game, scroll nothing and never stick", async () => {
  const game = await GamePage.open(browser, "probe", { isEmbedded: true });
  const { keyboard, mouse } = game.page;
  await mouse.click(500, 200);
  for (const key of ["ArrowDown", "Space"]) await keyboard.press(key);
  await game.advance(100);
  await keyboard.down("ArrowLeft");
  assert.equal(await readKey(game), "o");
  await mouse.click(500, 680);
  assert.equal(await readKey(game), "");

  await mouse.click(500, 200);
  await keyboard.down("Shift");
  await keyboard.down("Equal");
  assert.equal(await readKey(game), "+");
  await keyboard.up("Shift");
  await keyboard.up("Equal");
  assert.equal(await readKey(game), "");
  for (const frame of game.page.frames()) assert.equal(await frame.evaluate(() => scrollY), 0);
  game.assertNoFaults();
});

test("a game pad steers and fires", async () => {
  const game = await GamePage.open(browser, "probe");
  const connect = (pad: unknown) => game.frame.evaluate((pad) => void (window.probe.gamepads = [null, pad]), pad);
  await connect({ mapping: "standard", axes: [0.9, 0], buttons: [] });
  assert.equal(await readKey(game), "p");
  await connect({ mapping: "standard", axes: [0, 0], buttons: [{ pressed: true }] });
  assert.equal(await readKey(game), "m");
  await connect(null);
  assert.equal(await readKey(game), "");
  game.assertNoFaults();
});

test("the toolbar pauses, rewinds and restarts, and sound starts with the first tap", async () => {
  const game = await GamePage.open(browser, "probe", { isPhone: true });
  const countSounds = () => game.frame.evaluate(() => window.probe.soundCount);
  const initialMachine = await game.hashMachine();
  await game.advance(100);
  assert.equal(await countSounds(), 0);
  const earlyCount = (await game.peek(COUNTER_ADDRESS))!;
  await game.advance(200);
  assert.ok((await game.peek(COUNTER_ADDRESS))! > earlyCount + 10);
  // Rewinding runs at twice the speed.
  await game.touch("#rewind", () => game.advance(100));
  assert.ok(Math.abs((await game.peek(COUNTER_ADDRESS))! - earlyCount) <= 1);

  await game.touch("#pause");
  await game.frame.waitForFunction(() => document.body.innerText.includes("Paused"), null, { polling: 10 });
  const pausedMachine = await game.hashMachine();
  await game.advance(20);
  assert.equal(await game.hashMachine(), pausedMachine);
  await game.touch("#restart");
  await game.frame.waitForFunction(() => !document.body.innerText.includes("Paused"), null, { polling: 10 });
  assert.equal(await game.hashMachine(), initialMachine);
  while ((await countSounds()) === 0) await game.advance(5);
  game.assertNoFaults();
});

test("the author's text stays text, the page fits a phone, and the image downloads", async () => {
  const game = await GamePage.open(browser, "probe", { isPhone: true });
  const markup = '</script><img src=x onerror="alert(1)">{script}&amp;';
  assert.equal(await game.page.title(), markup);
  for (const selector of ["h1", "main > p:not(.caption)", ".listing p", "dd"]) {
    assert.ok((await game.frame.textContent(selector))?.includes(markup), selector);
  }
  assert.match((await game.frame.textContent(".listing div:last-child code"))!, /REM <\/script><img src=x/);
  assert.equal(await game.frame.locator("img").count(), 0);
  assert.equal(await game.frame.evaluate(() => document.documentElement.scrollWidth), 360);
  const download = game.page.waitForEvent("download");
  await game.frame.locator(".download").dispatchEvent("click");
  assert.deepEqual(readFileSync(await (await download).path()), readFileSync(join(directory, "probe.tap")));
  game.assertNoFaults();
});
