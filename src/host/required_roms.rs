//! Finding the ROMs of the models that have none built in, by their checksums.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{env, fs, io};

use super::roms::read_original_roms;
use super::write_atomically;
use crate::common::Model;
use crate::machine::firmware::Firmware;

/// Where an installation or the source of Fuse keeps its ROMs.
const INSTALLATION_SUBDIRECTORIES: [&str; 4] = ["", "roms", "share/fuse", "Contents/Resources"];
/// The directory, in the user's data directory, to which chosen ROMs are copied.
pub const ROM_STORE_NAME: &str = "roms";

/// Supplies each model's ROMs from the directory `argument`, and from the standard directories, which are searched once
/// in a process. If `argument` is the word `builtin`, nothing is supplied.
pub fn load_required_roms(argument: Option<&Path>) {
    static SEARCH: Once = Once::new();
    match argument {
        Some(path) if path == Firmware::BUILTIN_NAME => return SEARCH.call_once(|| {}),
        Some(directory) => drop(load_rom_directory(directory)),
        None => {}
    }
    SEARCH.call_once(|| list_search_directories().iter().for_each(|directory| drop(load_rom_directory(directory))));
}

/// Supplies the ROMs in `directory` to their models, and returns those models.
pub fn load_rom_directory(directory: &Path) -> Vec<Model> {
    let load_roms = |model: &Model| {
        let Some(required) = model.spec().required_roms else { return false };
        let mut subdirectories = INSTALLATION_SUBDIRECTORIES.iter().map(|name| directory.join(name));
        subdirectories
            .find_map(|path| read_original_roms(&path, &required.spec))
            .is_some_and(|roms| required.supply(roms))
    };
    Model::ALL.into_iter().filter(load_roms).collect()
}

/// Copies the supplied ROMs of `models` into `store`, so that the user chooses them only once.
pub fn store_required_roms(models: &[Model], store: &Path) -> io::Result<()> {
    for required in models.iter().filter_map(|model| model.spec().required_roms) {
        let Some(roms) = required.get() else { continue };
        fs::create_dir_all(store)?;
        for (index, rom) in required.spec.roms.iter().enumerate() {
            write_atomically(&store.join(rom.title), roms.image(index))?;
        }
    }
    Ok(())
}

fn list_search_directories() -> Vec<PathBuf> {
    let data_directory = directories::ProjectDirs::from("", "", "tenliner");
    let mut directories = Vec::from_iter(data_directory.map(|found| found.data_local_dir().join(ROM_STORE_NAME)));
    directories.extend(
        [
            "/usr/share/spectrum-roms",
            "/usr/share/fuse",
            "/usr/local/share/fuse",
            "/opt/homebrew/share/fuse",
            "/var/lib/flatpak/app/net.sf.fuse_emulator/current/active/files",
            "/Applications/Fuse.app",
        ]
        .map(PathBuf::from),
    );
    let program_directories = ["ProgramFiles(x86)", "ProgramFiles"].into_iter().filter_map(env::var_os);
    directories.extend(program_directories.map(|directory| Path::new(&directory).join("Fuse")));
    directories
}
