//! Boots a game, and writes the page that plays it.

use std::ffi::OsStr;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::GameDescription;
use super::controls::PageControls;
use super::html::{escape_html, format_embedded_json};
use crate::common::{Category, Model, TaskProgress};
use crate::debug::GameControls;
use crate::formats::state::{SaveState, StateManifest, StoredProgram};
use crate::formats::{Format, FormatError, compression};
use crate::machine::Machine;
use crate::project::{BootOptions, Program, ProjectError};

/// The name under which a hosting site looks for the page in a ZIP.
pub const PAGE_MEMBER_NAME: &str = "index.html";
/// It is empty if `build/player.rs` has found no toolchain for WebAssembly.
const PLAYER_MODULE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/player.wasm"));
/// One module: each file uses the definitions of those before it.
const SCRIPT: &str = concat!(
    include_str!("../../assets/web/emulator.js"),
    include_str!("../../assets/web/audio.js"),
    include_str!("../../assets/web/input.js"),
    include_str!("../../assets/web/main.js"),
);

#[derive(Debug, thiserror::Error)]
pub enum PageError {
    #[error(
        "this tenliner was built without the web player: run `rustup target add wasm32-unknown-unknown`, and build or \
         install tenliner again"
    )]
    PlayerMissing,
    #[error(
        "the game calls ${0:04X} ({0}), where the built-in firmware has no routine; a page cannot hold the original \
         ROMs, because they may not be redistributed"
    )]
    RoutineMissing(u16),
    #[error("the state was saved with ROMs that a page cannot hold, because they may not be redistributed: {0}")]
    RomsRestricted(String),
    #[error(transparent)]
    Project(#[from] ProjectError),
    #[error(transparent)]
    Format(#[from] FormatError),
}

/// Whether this build of tenliner can write pages.
pub fn is_player_embedded() -> bool {
    !PLAYER_MODULE.is_empty()
}

pub fn has_page_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["html", "htm"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// A booted game with its controls.
#[derive(Clone)]
pub struct WebPage {
    /// It is not a structured source.
    program: Program,
    category: Option<Category>,
    machine: Box<dyn Machine>,
    controls: GameControls,
}

impl WebPage {
    /// `category` overrides that of the settings line. The machine always boots with its built-in firmware.
    pub fn build(program: &Program, category: Option<Category>, progress: &TaskProgress) -> Result<WebPage, PageError> {
        if !is_player_embedded() {
            return Err(PageError::PlayerMissing);
        }
        let program = program.to_plain();
        let machine = program.boot(&BootOptions::default()).map_err(|error| match error {
            ProjectError::StateRomsMissing(roms) => PageError::RomsRestricted(roms),
            other => other.into(),
        })?;
        let controls = GameControls::detect(&program, machine.clone(), progress);
        match controls.missing_routine_address {
            Some(address) => Err(PageError::RoutineMissing(address)),
            None => Ok(WebPage { program, category, machine, controls }),
        }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Changes the name of the image, and the title if the source gives none.
    pub fn set_file_name(&mut self, file_name: &OsStr) {
        self.program.set_file_name(file_name);
    }

    pub fn describe_game(&self) -> GameDescription {
        GameDescription::extract(&self.program, self.category)
    }

    pub fn format_html(&self) -> Result<String, FormatError> {
        let (program, model, description) = (&self.program, self.machine.model(), self.describe_game());
        let (controls, frame) = (PageControls::new(model.spec().input, &self.controls), self.machine.render_frame());
        let game = json!({
            "module": BASE64_STANDARD.encode(compression::compress(PLAYER_MODULE, "the web player")?),
            "state": BASE64_STANDARD.encode(capture_state(&*self.machine).encode()?),
            "roms": BASE64_STANDARD.encode(compression::compress(&concatenate_required_roms(model), "the ROMs")?),
            "framesPerSecond": model.frames_per_second(),
            // A save state resumes exactly, and machine code may use the clock's addresses for something else.
            "isSeeded": program.resumable_state().is_none() && program.debug_info().has_statements(),
            "inputs": controls.to_json(),
        });
        Ok(format!(
            include_str!("../../assets/web/page.html"),
            title = escape_html(&description.title),
            summary = escape_html(description.paragraphs.first().map_or("", String::as_str)),
            icon = BASE64_STANDARD.encode(include_bytes!("../../assets/window/tenliner.svg")),
            style = include_str!("../../assets/web/page.css"),
            width = frame.width,
            height = frame.height,
            touch_buttons = controls.format_touch_buttons(),
            keyboard = controls.format_keyboard(),
            key_legend = controls.format_key_legend(),
            header = description.format_header_html(),
            download_link = format_download_link(program),
            listing = description.format_listing_html(),
            rom_notice = escape_html(model.spec().rom_notice),
            game = format_embedded_json(&game),
            script = SCRIPT,
        ))
    }
}

/// The player has the same ROMs built in as the exporter, and needs only the others.
fn concatenate_required_roms(model: Model) -> Vec<u8> {
    let Some(required) = model.spec().required_roms else { return Vec::new() };
    let roms = required.get().expect("the model has booted");
    (0..required.spec.roms.len()).flat_map(|index| roms.image(index)).copied().collect()
}

/// The state has no source and no screenshot, which the player does not use.
fn capture_state(machine: &dyn Machine) -> SaveState {
    let manifest = StateManifest {
        machine: machine.model().name().to_owned(),
        roms: machine.compute_rom_checksums(),
        input: 0,
        statement: None,
        termination: None,
        program: StoredProgram::default(),
    };
    SaveState { manifest, devices: machine.encode_devices(), ram: machine.ram().to_vec(), screenshot: Vec::new() }
}

/// Links to the image in the format that the program was opened from, or else in the first that can hold it.
fn format_download_link(program: &Program) -> String {
    let extensions = program.model().spec().image_extensions;
    // A single file would omit those that the settings line adds.
    let needs_container = !program.read_settings().files.is_empty();
    let model_formats = extensions.iter().filter_map(|extension| Format::from_extension(extension));
    let mut formats = (program.image().map(|image| image.native_format()).into_iter().chain(model_formats))
        .filter(|&format| !needs_container || format != Format::Prg);
    let Some((format, image)) = formats.find_map(|format| Some((format, program.encode_image(format).ok()?))) else {
        return String::new();
    };
    let file_name = escape_html(&format!("{}.{}", program.name(), format.extension()));
    format!(
        r#"<a class="download" download="{file_name}" href="data:application/octet-stream;base64,{}">Download {file_name}</a>"#,
        BASE64_STANDARD.encode(image)
    )
}
