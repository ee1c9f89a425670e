//! The functions that the WebAssembly module exports. `assets/web/emulator.js` calls them.
//!
//! A pointer is an offset into the module's memory, and is valid until the next call. Only `resize_buffer` and
//! `load_game` may be called before a game has been loaded.

use std::cell::RefCell;

use super::Player;
use crate::machine::{HostInputId, InputState};

thread_local! {
    static PLAYER: RefCell<Option<Player>> = const { RefCell::new(None) };
    /// Holds the argument of `load_game` and the result of `encode_machine`.
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

fn with_player<T>(action: impl FnOnce(&mut Player) -> T) -> T {
    PLAYER.with_borrow_mut(|player| action(player.as_mut().expect("no game has been loaded")))
}

/// Sets the buffer's length and returns its address. Its content is kept.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn resize_buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// The buffer holds `rom_length` bytes of ROMs and then a `.state` file. Returns false if they are invalid.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn load_game(rom_length: usize) -> bool {
    let result = BUFFER.with_borrow(|buffer| Player::load(&buffer[rom_length..], &buffer[..rom_length]));
    result.map(|player| PLAYER.set(Some(player))).is_ok()
}

#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn restart_game(clock: u32) {
    with_player(|player| player.restart(clock));
}

/// `low_bits` and `high_bits` are the halves of an [`InputState`].
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn press_input(host_input: u32, low_bits: u64, high_bits: u64) {
    let input = InputState(u128::from(high_bits) << u64::BITS | u128::from(low_bits));
    with_player(|player| player.input_queue.press(HostInputId::Numbered(host_input), input));
}

/// A short press lasts until the game has read it, unless `is_immediate`.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn release_input(host_input: u32, is_immediate: bool) {
    let host_input = HostInputId::Numbered(host_input);
    with_player(|player| {
        if is_immediate { player.input_queue.cancel(host_input) } else { player.input_queue.release(host_input) }
    });
}

#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn release_all_inputs() {
    with_player(|player| player.input_queue.release_all());
}

/// Runs `frame_count` frames, and returns the number of their audio samples. A `sample_rate` of 0 produces none.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn run_frames(frame_count: u32, sample_rate: u32) -> usize {
    with_player(|player| {
        player.samples.clear();
        for _ in 0..frame_count {
            player.run_frame((sample_rate > 0).then_some(sample_rate));
        }
        player.samples.len()
    })
}

/// Returns the address of the samples of the last `run_frames`.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn get_samples() -> *const f32 {
    with_player(|player| player.samples.as_ptr())
}

/// Returns false at the start of the history.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn rewind_game() -> bool {
    with_player(Player::rewind)
}

/// Returns the address of the picture as RGBA, or null if it has not changed since the previous call.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn convert_picture() -> *const [u8; 4] {
    with_player(|player| player.convert_picture().map_or(std::ptr::null(), <[_]>::as_ptr))
}

/// Returns the size of the picture as a multiple of the machine's usual frame.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn get_picture_scale() -> usize {
    with_player(|player| player.picture_scale())
}

/// Writes the machine's devices, as JSON, and then its RAM to the buffer, and returns their length. The tests compare
/// them with those of a native run.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn encode_machine() -> usize {
    BUFFER.set(with_player(|player| [&player.machine().encode_devices(), player.machine().ram()].concat()));
    BUFFER.with_borrow(Vec::len)
}
