// The WebAssembly module, whose functions are in src/web/abi.rs.

/**
 * @typedef {object} PlayerExports
 * @property {WebAssembly.Memory} memory
 * @property {(length: number) => number} resize_buffer
 * @property {(romLength: number) => number} load_game
 * @property {(clock: number) => void} restart_game
 * @property {(hostInput: number, lowBits: bigint, highBits: bigint) => void} press_input
 * @property {(hostInput: number, isImmediate: boolean) => void} release_input
 * @property {() => void} release_all_inputs
 * @property {(frameCount: number, sampleRate: number) => number} run_frames
 * @property {() => number} get_samples
 * @property {() => number} rewind_game
 * @property {() => number} convert_picture
 * @property {() => number} get_picture_scale
 * @property {() => number} encode_machine
 */

/**
 * @param {string} text
 * @returns {Uint8Array<ArrayBuffer>}
 */
function decodeBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/**
 * @param {string} text A gzip stream, in Base64.
 * @returns {Promise<ArrayBuffer>}
 */
function decompress(text) {
  const stream = new Response(decodeBase64(text)).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}

/**
 * @param {Game} game
 * @returns {Promise<PlayerExports>}
 */
async function loadEmulator(game) {
  const [moduleBytes, roms] = await Promise.all([decompress(game.module), decompress(game.roms)]);
  const compiledModule = await WebAssembly.compile(moduleBytes);
  // The ZIP library links wasm-bindgen, whose imports the player never calls.
  /** @type {WebAssembly.Imports} */
  const imports = {};
  for (const { module, name } of WebAssembly.Module.imports(compiledModule)) (imports[module] ??= {})[name] = () => {};
  const instance = await WebAssembly.instantiate(compiledModule, imports);
  const emulator = /** @type {PlayerExports} */ (/** @type {unknown} */ (instance.exports));
  const state = decodeBase64(game.state);
  const address = emulator.resize_buffer(roms.byteLength + state.length);
  const memory = new Uint8Array(emulator.memory.buffer);
  memory.set(new Uint8Array(roms), address);
  memory.set(state, address + roms.byteLength);
  if (!emulator.load_game(roms.byteLength)) throw new Error("the page's saved machine is invalid");
  return emulator;
}

/**
 * Copies the emulator's picture to the canvas of `context`, if it has changed.
 * @param {PlayerExports} emulator
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} frameSize The width and the height of the machine's usual frame.
 */
function drawPicture(emulator, context, frameSize) {
  const address = emulator.convert_picture();
  if (address === 0) return;
  const [width, height] = frameSize.map((length) => length * emulator.get_picture_scale());
  if (context.canvas.width !== width) Object.assign(context.canvas, { width, height });
  const pixels = new Uint8ClampedArray(emulator.memory.buffer, address, width * height * 4);
  context.putImageData(new ImageData(pixels, width, height), 0, 0);
}
