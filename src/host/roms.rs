//! Reading ROM files, and finding the original ROMs in the directories of other emulators.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io};

use crate::machine::firmware::{Firmware, FirmwareSpec, RomSet, RomSizeError, RomSpec, iter_firmware_specs};
use crate::project::BootOptions;

/// Where an installation of VICE or C64 Forever keeps its ROMs.
const INSTALLATION_SUBDIRECTORIES: [&str; 3] = ["C64", "share/vice/C64", "Shared/rom"];

#[derive(Debug, thiserror::Error)]
pub enum RomError {
    #[error("cannot read the directory {}", directory.display())]
    UnreadableDirectory { directory: PathBuf, source: io::Error },
    #[error(
        "{} has no {} ROM: a file of {} bytes, {manufacturer}'s or with `{}` in its name",
        directory.display(), rom.title, rom.size, rom.file_name_keyword
    )]
    MissingRom { directory: PathBuf, manufacturer: &'static str, rom: &'static RomSpec },
    #[error(transparent)]
    Size(#[from] RomSizeError),
}

struct RomFile {
    path: PathBuf,
    /// The file name in lower case.
    name: String,
    bytes: Vec<u8>,
    sha1: String,
}

/// Without a `chosen_firmware`, uses the original ROMs if they are installed, and otherwise the built-in firmware. The
/// search runs once in a process.
pub fn create_boot_options(chosen_firmware: Option<Firmware>) -> BootOptions {
    super::load_required_roms(None);
    static INSTALLED_ROMS: LazyLock<Option<RomSet>> = LazyLock::new(find_installed_roms);
    let firmware = chosen_firmware.or_else(|| INSTALLED_ROMS.clone().map(Firmware::External)).unwrap_or_default();
    BootOptions { firmware, installed_roms: INSTALLED_ROMS.clone(), ..BootOptions::default() }
}

/// `argument` is the value of `--roms`: a directory for [`read_rom_directory`] or [`super::load_rom_directory`], or the
/// word `builtin`.
pub fn load_boot_options(argument: Option<&Path>) -> Result<BootOptions, RomError> {
    super::load_required_roms(argument);
    let firmware = match argument.map(read_firmware).transpose() {
        Err(_) if argument.is_some_and(|directory| !super::load_rom_directory(directory).is_empty()) => None,
        result => result?,
    };
    Ok(create_boot_options(firmware))
}

/// `argument` is a directory for [`read_rom_directory`], or the word `builtin`.
pub fn read_firmware(argument: &Path) -> Result<Firmware, RomError> {
    if argument == Firmware::BUILTIN_NAME {
        Ok(Firmware::Builtin)
    } else {
        read_rom_directory(argument).map(Firmware::External)
    }
}

/// Reads the first complete set of ROMs in `directory`: the originals by their hashes, or else other versions by their
/// file names. `directory` can also be an installation of VICE or C64 Forever.
pub fn read_rom_directory(directory: &Path) -> Result<RomSet, RomError> {
    let results = iter_firmware_specs().map(|spec| read_rom_set(directory, spec));
    results.min_by_key(Result::is_err).expect("at least one model has replaceable firmware")
}

/// Searches the standard installation directories of other emulators for a set of original ROMs.
pub fn find_installed_roms() -> Option<RomSet> {
    let directories = list_search_directories();
    directories.iter().find_map(|directory| iter_firmware_specs().find_map(|spec| read_original_roms(directory, spec)))
}

/// Returns `None` unless `directory` has a file with the checksum of each ROM of `spec`.
pub(super) fn read_original_roms(directory: &Path, spec: &'static FirmwareSpec) -> Option<RomSet> {
    let files = list_rom_files(directory, spec).ok()?;
    let originals = spec.roms.iter().map(|rom| find_original_rom(rom, &files)).collect::<Option<Vec<_>>>()?;
    create_rom_set(spec, &originals).ok()
}

fn read_rom_set(directory: &Path, spec: &'static FirmwareSpec) -> Result<RomSet, RomError> {
    let mut files = list_rom_files(directory, spec)
        .map_err(|source| RomError::UnreadableDirectory { directory: directory.to_owned(), source })?;
    for subdirectory in INSTALLATION_SUBDIRECTORIES {
        files.extend(list_rom_files(&directory.join(subdirectory), spec).unwrap_or_default());
    }
    let mut selected_files = Vec::new();
    for rom in spec.roms {
        let matches_name = |file: &&RomFile| file.bytes.len() == rom.size && file.name.contains(rom.file_name_keyword);
        let Some(file) = find_original_rom(rom, &files).or_else(|| files.iter().find(matches_name)) else {
            return Err(RomError::MissingRom { directory: directory.to_owned(), manufacturer: spec.manufacturer, rom });
        };
        selected_files.push(file);
    }
    Ok(create_rom_set(spec, &selected_files)?)
}

fn create_rom_set(spec: &'static FirmwareSpec, files: &[&RomFile]) -> Result<RomSet, RomSizeError> {
    let (images, paths) = files.iter().map(|file| (file.bytes.clone(), file.path.clone())).unzip();
    RomSet::new(spec, images, paths)
}

/// Reads the files in `directory` that have the size of a ROM of `spec`, sorted by name.
fn list_rom_files(directory: &Path, spec: &FirmwareSpec) -> io::Result<Vec<RomFile>> {
    let read_file = |entry: fs::DirEntry| {
        let size = fs::metadata(entry.path()).ok()?.len();
        spec.roms.iter().find(|rom| rom.size as u64 == size)?;
        let bytes = fs::read(entry.path()).ok()?;
        let sha1 = sha1_smol::Sha1::from(&bytes).digest().to_string();
        Some(RomFile { path: entry.path(), name: entry.file_name().to_string_lossy().to_lowercase(), bytes, sha1 })
    };
    let mut files: Vec<RomFile> = fs::read_dir(directory)?.flatten().filter_map(read_file).collect();
    files.sort_by(|first, second| first.name.cmp(&second.name));
    Ok(files)
}

fn find_original_rom<'a>(rom: &RomSpec, files: &'a [RomFile]) -> Option<&'a RomFile> {
    files.iter().find(|file| file.sha1 == rom.sha1)
}

fn list_search_directories() -> Vec<PathBuf> {
    let mut vice_directories: Vec<PathBuf> = env::var_os("VICE_DATADIR").map(PathBuf::from).into_iter().collect();
    vice_directories.extend(env::home_dir().map(|home| home.join(".local/share/vice")));
    vice_directories.extend(
        ["/usr/share/vice", "/usr/local/share/vice", "/usr/lib/vice", "/opt/homebrew/share/vice"].map(PathBuf::from),
    );
    let applications = fs::read_dir("/Applications").into_iter().flatten().flatten();
    let bundles = applications.filter(|entry| entry.file_name().to_string_lossy().starts_with("vice-"));
    vice_directories.extend(bundles.map(|entry| entry.path().join("VICE.app/Contents/Resources/share/vice")));
    // On Windows, VICE has no fixed directory, so it is located through PATH.
    let path_directories =
        env::var_os("PATH").map(|path| env::split_paths(&path).collect::<Vec<_>>()).unwrap_or_default();
    let installations = path_directories.into_iter().filter(|directory| directory.join("x64sc.exe").exists());
    vice_directories.extend(installations.flat_map(|directory| [directory.join(".."), directory]));

    let c64_forever = env::var_os("PUBLIC").map(|public| Path::new(&public).join("Documents/CBM Files/Shared/rom"));
    vice_directories.into_iter().map(|directory| directory.join("C64")).chain(c64_forever).collect()
}
