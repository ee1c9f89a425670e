// The frame loop, the toolbar and the page's events.

/**
 * @typedef {object} Game
 * @property {string} module The WebAssembly module, gzipped and in Base64.
 * @property {string} roms The ROMs that the module lacks, gzipped and in Base64.
 * @property {string} state A `.state` file, in Base64.
 * @property {number} framesPerSecond
 * @property {boolean} isSeeded Whether each start gets other random numbers.
 * @property {InputTables} inputs
 */

/** After a longer stall, the game resumes at normal speed instead of catching up. */
const MAX_LAG_SECONDS = 0.25;
/**
 * The picture is scaled by a whole number, unless that would leave it smaller than this share of the possible size.
 * Uneven pixels are hard to see on a dense display.
 */
const MIN_INTEGER_SCALE_SHARE = devicePixelRatio >= 2 ? 0.92 : 0.75;
const SEED_COUNT = 2 ** 16;

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function getElement(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

const canvas = /** @type {HTMLCanvasElement} */ (getElement("screen"));
const frameSize = [canvas.width, canvas.height];

/** @param {string} text An empty string hides the message. */
function showMessage(text) {
  getElement("message").textContent = text;
}

function fitCanvas() {
  const { width, height } = getElement("stage").getBoundingClientRect();
  const maxScale = Math.min(width / frameSize[0], height / frameSize[1]) * devicePixelRatio;
  const integerScale = Math.floor(maxScale + 0.001);
  const scale = integerScale >= maxScale * MIN_INTEGER_SCALE_SHARE ? integerScale : maxScale;
  canvas.style.width = `${(frameSize[0] * scale) / devicePixelRatio}px`;
}

class GameLoop {
  #game;
  #emulator;
  #context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
  /** The time up to which frames have been run, in seconds of the page's clock. */
  #emulatedTime = 0;
  #isPaused = false;
  isRewinding = false;
  audio = new AudioOutput();
  input;

  /**
   * @param {Game} game
   * @param {PlayerExports} emulator
   */
  constructor(game, emulator) {
    this.#game = game;
    this.#emulator = emulator;
    this.input = new InputRouter(emulator, game.inputs);
  }

  restart() {
    this.input.releaseAll();
    this.#emulator.restart_game(this.#game.isSeeded ? Math.floor(Math.random() * SEED_COUNT) : 0);
    this.#emulatedTime = performance.now() / 1000;
    if (this.#isPaused) this.togglePause();
    drawPicture(this.#emulator, this.#context, frameSize);
  }

  togglePause() {
    this.#isPaused = !this.#isPaused;
    this.input.releaseAll();
    getElement("pause").ariaPressed = String(this.#isPaused);
    showMessage(this.#isPaused ? "Paused" : "");
  }

  /**
   * Runs the frames that are due. Their number follows the clock, and so is independent of the display's rate.
   * @param {number} time In seconds.
   */
  update(time) {
    const { framesPerSecond } = this.#game;
    if (time - this.#emulatedTime > MAX_LAG_SECONDS) this.#emulatedTime = time - 1 / framesPerSecond;
    const frameCount = Math.round((time - this.#emulatedTime) * framesPerSecond);
    if (frameCount <= 0) return;
    this.#emulatedTime += frameCount / framesPerSecond;
    if (this.isRewinding) {
      for (let index = 0; index < frameCount; index++) this.#emulator.rewind_game();
    } else if (!this.#isPaused) {
      this.input.pollGamepads();
      const sampleCount = this.#emulator.run_frames(frameCount, this.audio.sampleRate);
      const address = this.#emulator.get_samples();
      this.audio.play(new Float32Array(this.#emulator.memory.buffer, address, sampleCount));
    } else {
      return;
    }
    drawPicture(this.#emulator, this.#context, frameSize);
  }
}

/** @param {GameLoop} loop */
function connectToolbar(loop) {
  /** @type {Record<string, (button: HTMLElement) => void>} */
  const commands = {
    pause: () => loop.togglePause(),
    restart: () => loop.restart(),
    mute: (button) => (button.ariaPressed = String((loop.audio.isMuted = !loop.audio.isMuted))),
    "show-keyboard": (button) => (button.ariaPressed = String(!getElement("keyboard").toggleAttribute("hidden"))),
    "full-screen": () =>
      void (document.fullscreenElement ? document.exitFullscreen() : getElement("player").requestFullscreen()),
  };
  for (const [id, command] of Object.entries(commands)) {
    getElement(id).addEventListener("click", () => command(getElement(id)));
  }
  getElement("full-screen").hidden = !document.fullscreenEnabled;
  getElement("show-keyboard").ariaPressed = String(!getElement("keyboard").hidden);
  const rewind = getElement("rewind");
  rewind.addEventListener("pointerdown", (event) => {
    rewind.setPointerCapture(event.pointerId);
    loop.isRewinding = true;
  });
  rewind.addEventListener("lostpointercapture", () => (loop.isRewinding = false));
}

/**
 * @param {GameLoop} loop
 * @param {boolean} isBackspaceFree Whether Backspace rewinds, as it does unless the game reads text.
 */
function connectKeyboard(loop, isBackspaceFree) {
  const rewindCode = isBackspaceFree ? "Backspace" : "PageUp";
  getElement("rewind").title = `Hold to rewind (${rewindCode})`;
  // While the visitor reads the listing, the keys scroll the page.
  let isGameVisible = true;
  new IntersectionObserver((entries) => (isGameVisible = entries.at(-1)?.isIntersecting ?? true)).observe(canvas);
  /** @param {KeyboardEvent} event */
  const activatesControl = (event) =>
    ["Space", "Enter"].includes(event.code) && document.activeElement?.matches("button, a");
  /** @param {KeyboardEvent} event */
  const isRewindKey = (event) =>
    event.code === rewindCode || (activatesControl(event) && event.target === getElement("rewind"));
  addEventListener("keydown", (event) => {
    loop.audio.unlock();
    const isShortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
    // macOS sends no keyup for other keys while Cmd is down.
    if (event.metaKey) loop.input.releaseAll();
    if (isShortcut || !isGameVisible) return;
    if (isRewindKey(event)) loop.isRewinding = true;
    else if (event.code === "Escape" && !event.repeat) loop.togglePause();
    else if (activatesControl(event) || !loop.input.pressKey(event)) return;
    event.preventDefault();
  });
  addEventListener("keyup", (event) => {
    if (isRewindKey(event)) loop.isRewinding = false;
    loop.input.release(event.code);
  });
  const releaseAll = () => {
    loop.isRewinding = false;
    loop.input.releaseAll();
  };
  addEventListener("blur", releaseAll);
  document.addEventListener("visibilitychange", releaseAll);
}

/** @param {GameLoop} loop */
function connectPointers(loop) {
  const player = getElement("player");
  player.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "touch") document.body.classList.add("touch");
    // An iframe gets keys only while it has the focus, and a focused button would take the space bar.
    event.preventDefault();
    getElement("stage").focus({ preventScroll: true });
    loop.input.trackPointer(event);
  });
  player.addEventListener("pointermove", (event) => event.buttons !== 0 && loop.input.trackPointer(event));
  player.addEventListener("contextmenu", (event) => event.target !== canvas && event.preventDefault());
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    addEventListener(type, (event) => {
      loop.audio.unlock();
      loop.input.releasePointer(event);
    });
  }
  player.addEventListener("pointerleave", (event) => loop.input.releasePointer(event));
}

function showFocusHint() {
  getElement("legend").classList.toggle("unfocused", !document.hasFocus());
}

async function startGame() {
  document.body.classList.toggle("touch", matchMedia("(pointer: coarse)").matches);
  new ResizeObserver(fitCanvas).observe(getElement("stage"));
  addEventListener("resize", fitCanvas);
  addEventListener("focus", showFocusHint);
  addEventListener("blur", showFocusHint);
  showFocusHint();
  /** @type {Game} */
  const game = JSON.parse(getElement("game").textContent);
  const loop = new GameLoop(game, await loadEmulator(game));
  loop.restart();
  performance.mark("first-frame");
  connectToolbar(loop);
  connectKeyboard(loop, !("Backspace" in game.inputs.codes));
  connectPointers(loop);
  /** @param {number} milliseconds */
  const handleAnimationFrame = (milliseconds) => {
    loop.update(milliseconds / 1000);
    requestAnimationFrame(handleAnimationFrame);
  };
  requestAnimationFrame(handleAnimationFrame);
}

addEventListener("error", (event) => showMessage(`The game has stopped: ${event.message}`));
startGame().catch((error) => showMessage(`This browser cannot start the game: ${error}`));
