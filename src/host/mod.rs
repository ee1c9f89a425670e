//! Files, threads and devices of the host computer.
//!
//! Every file that the user names as an output is written through [`WriteGuard`].

mod atomic_write;
#[cfg(feature = "window")]
mod audio_output;
mod background_writer;
#[cfg(windows)]
mod console;
mod directory;
mod file_watcher;
mod files;
#[cfg(feature = "window")]
mod gamepads;
mod importer_search;
mod imports;
#[cfg(feature = "window")]
mod native_dialog;
mod programs;
mod required_roms;
mod roms;
mod symbol_files;
mod task_pool;
mod write_guard;

pub use atomic_write::write_atomically;
#[cfg(feature = "window")]
pub use audio_output::AudioOutput;
pub use background_writer::BackgroundWriter;
#[cfg(windows)]
pub use console::close_own_console;
pub use directory::{DirectoryEntry, list_directory};
pub use file_watcher::FileWatcher;
pub use files::{ReadError, is_same_file, read_file, read_text_file};
#[cfg(feature = "window")]
pub use gamepads::read_gamepad_lines;
pub use importer_search::ImporterSearch;
pub use imports::canonicalize;
#[cfg(feature = "window")]
pub use native_dialog::{FileDialogMode, FileDialogOptions, is_native_dialog_available, show_native_dialog};
pub use programs::{create_source_files, open_program};
pub use required_roms::{ROM_STORE_NAME, load_required_roms, load_rom_directory, store_required_roms};
pub use roms::{
    RomError, create_boot_options, find_installed_roms, load_boot_options, read_firmware, read_rom_directory,
};
pub use symbol_files::{SymbolReadError, read_symbol_file};
pub use task_pool::{TaskCompleter, TaskHandle, TaskPool, WakeCallback, catch_panic};
pub use write_guard::{WriteError, WriteGuard};
