// The keyboard, the touch buttons and game pads. An input is a bit set of emulated keys, as a hexadecimal string.

/**
 * @typedef {object} InputTables
 * @property {Record<string, string>} codes By `KeyboardEvent.code`.
 * @property {Record<string, string>} characters By the character that a key types.
 * @property {(string | null)[]} directions Up, down, left and right.
 * @property {string[]} actions Fire, and then the other keys that the game reads.
 */

const STICK_DEAD_ZONE = 0.45;
/** The index of the direction pad's up button in the standard game pad layout. Down, left and right follow. */
const FIRST_DIRECTION_BUTTON = 12;

class InputRouter {
  #emulator;
  #tables;
  /**
   * The inputs that are down, by the name of the host key, pointer or button that holds each.
   * @type {Map<string, {id: number, input: string, button?: Element}>}
   */
  #presses = new Map();
  #nextPressId = 0;

  /**
   * @param {PlayerExports} emulator
   * @param {InputTables} tables
   */
  constructor(emulator, tables) {
    this.#emulator = emulator;
    this.#tables = tables;
  }

  /**
   * @param {string} holder
   * @param {string} input
   * @param {Element} [button] Is highlighted during the press.
   */
  #press(holder, input, button) {
    if (this.#presses.get(holder)?.input === input) return;
    this.release(holder);
    const id = this.#nextPressId++;
    this.#presses.set(holder, { id, input, button });
    this.#emulator.press_input(id, BigInt(input), BigInt(input) >> 64n);
    button?.classList.add("pressed");
  }

  /**
   * @param {string} holder
   * @param {boolean} isImmediate Otherwise a short press lasts until the game has read it.
   */
  release(holder, isImmediate = false) {
    const press = this.#presses.get(holder);
    if (!press) return;
    this.#presses.delete(holder);
    this.#emulator.release_input(press.id, isImmediate);
    press.button?.classList.remove("pressed");
  }

  releaseAll() {
    for (const holder of this.#presses.keys()) this.release(holder);
    this.#emulator.release_all_inputs();
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the machine has that key.
   */
  pressKey(event) {
    const { codes, characters } = this.#tables;
    // Shift is a key of its own, and Caps Lock must not change a game's keys.
    const character = event.key.length === 1 ? event.key.toLowerCase() : "";
    // A layout without Latin letters plays by position.
    const positionalLetter = event.code.match(/^Key(.)$/)?.[1].toLowerCase() ?? "";
    const input = codes[event.code] ?? codes[event.key] ?? characters[character] ?? characters[positionalLetter];
    if (!input) return false;
    if (event.repeat && this.#presses.has(event.code)) return true;
    // The emulated keyboard may not use Shift for this symbol.
    if (/^[^\p{L} ]$/u.test(character)) {
      this.release("ShiftLeft", true);
      this.release("ShiftRight", true);
    }
    this.#press(event.code, input);
    return true;
  }

  /**
   * Presses the button under the pointer of `event`, so that a finger can slide from one button to the next.
   * @param {PointerEvent} event
   */
  trackPointer(event) {
    const holder = `pointer ${event.pointerId}`;
    const button = document.elementFromPoint(event.clientX, event.clientY)?.closest("[data-input]");
    const input = button?.getAttribute("data-input");
    if (button && input) this.#press(holder, input, button);
    else this.release(holder);
  }

  /** @param {PointerEvent} event */
  releasePointer(event) {
    this.release(`pointer ${event.pointerId}`);
  }

  /** All game pads act as one. Their buttons cycle through the game's actions. */
  pollGamepads() {
    const { directions, actions } = this.#tables;
    /** @type {Set<string | null | undefined>} */
    const heldInputs = new Set();
    for (const pad of listGamepads()) {
      const [x = 0, y = 0] = pad.axes;
      [-y, y, -x, x].forEach((deflection, line) => {
        if (deflection > STICK_DEAD_ZONE) heldInputs.add(directions[line]);
      });
      pad.buttons.forEach(({ pressed }, index) => {
        const line = pad.mapping === "standard" ? index - FIRST_DIRECTION_BUTTON : -1;
        if (pressed) heldInputs.add(line in directions ? directions[line] : actions[index % actions.length]);
      });
    }
    for (const input of [...directions, ...actions]) {
      if (input && heldInputs.has(input)) this.#press(`pad ${input}`, input);
      else this.release(`pad ${input}`);
    }
  }
}

/** @returns {Gamepad[]} */
function listGamepads() {
  try {
    return navigator.getGamepads().filter((pad) => pad !== null);
  } catch {
    // The embedding page's permissions policy forbids game pads, or the page is not a secure context.
    return [];
  }
}
