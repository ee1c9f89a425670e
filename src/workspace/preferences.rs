//! The settings that persist between sessions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::emulator::ArrowKeyMapping;

pub(super) const SETTINGS_VERSION: u32 = 1;
pub(super) const MAX_RECENT_FILE_COUNT: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Appearance {
    #[default]
    #[serde(rename = "system")]
    System,
    #[serde(rename = "light")]
    Light,
    #[serde(rename = "dark")]
    Dark,
}

/// The arrangement of the panels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DockLayout {
    #[serde(rename = "tabs")]
    Tabs {
        #[serde(rename = "titles")]
        panel_ids: Vec<String>,
        #[serde(rename = "active")]
        active_index: usize,
    },
    #[serde(rename = "split")]
    Split {
        #[serde(rename = "stacked")]
        is_vertical: bool,
        #[serde(rename = "share")]
        fraction: f32,
        #[serde(rename = "parts")]
        children: Box<[DockLayout; 2]>,
    },
}

/// The keys are spelled out because they are a stored format: a missing key silently takes its default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    #[serde(rename = "version")]
    pub version: u32,
    #[serde(rename = "appearance")]
    pub appearance: Appearance,
    #[serde(rename = "zoom")]
    pub zoom: f32,
    #[serde(rename = "window-size")]
    pub window_size: [f32; 2],
    #[serde(rename = "maximised")]
    pub is_maximised: bool,
    #[serde(rename = "layout")]
    pub layout: Option<DockLayout>,
    #[serde(rename = "spread")]
    pub is_spread_view: bool,
    #[serde(rename = "glyphs")]
    pub shows_glyphs: bool,
    #[serde(rename = "muted")]
    pub is_muted: bool,
    #[serde(rename = "rerun-on-change")]
    pub rerun_on_change: bool,
    /// Whether the C64 uses the built-in firmware even if Commodore's ROMs are available.
    #[serde(rename = "builtin-firmware")]
    pub uses_builtin_firmware: bool,
    #[serde(rename = "rom-folder")]
    pub rom_directory: Option<String>,
    /// Newest first.
    #[serde(rename = "recent")]
    pub recent_files: Vec<String>,
    /// Keyed by the program's path.
    #[serde(rename = "arrows")]
    pub arrow_mappings: BTreeMap<String, ArrowKeyMapping>,
    /// Keyed by the program's path.
    #[serde(rename = "labels", skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, super::StoredLabels>,
    /// The keys that a newer release wrote, which are preserved.
    #[serde(flatten)]
    pub unknown_keys: serde_json::Map<String, serde_json::Value>,
}

impl Default for Preferences {
    fn default() -> Self {
        Preferences {
            version: SETTINGS_VERSION,
            appearance: Appearance::System,
            zoom: 1.0,
            window_size: [1360.0, 860.0],
            is_maximised: false,
            layout: None,
            is_spread_view: false,
            shows_glyphs: true,
            is_muted: false,
            rerun_on_change: false,
            uses_builtin_firmware: false,
            rom_directory: None,
            recent_files: Vec::new(),
            arrow_mappings: BTreeMap::new(),
            labels: BTreeMap::new(),
            unknown_keys: serde_json::Map::new(),
        }
    }
}

impl Preferences {
    pub const ZOOM_RANGE: std::ops::RangeInclusive<f32> = 0.5..=3.0;

    pub(super) fn clamp_to_limits(self) -> Preferences {
        let zoom = self.zoom.clamp(*Self::ZOOM_RANGE.start(), *Self::ZOOM_RANGE.end());
        Preferences { zoom, window_size: self.window_size.map(|side| side.clamp(400.0, 8000.0)), ..self }
    }

    pub fn add_recent_file(&mut self, path: &Path) {
        let Some(path) = path.to_str() else { return };
        self.recent_files.retain(|known| known != path);
        self.recent_files.insert(0, path.to_owned());
        self.recent_files.truncate(MAX_RECENT_FILE_COUNT);
    }
}

/// The directories for settings and recovery records.
#[derive(Clone, Debug)]
pub struct AppDirectories {
    pub settings: PathBuf,
    pub recovery: PathBuf,
}

impl AppDirectories {
    pub fn find_for_user() -> Option<AppDirectories> {
        let directories = directories::ProjectDirs::from("", "", "tenliner")?;
        Some(AppDirectories {
            settings: directories.config_dir().to_owned(),
            recovery: directories.data_local_dir().join("recovery"),
        })
    }

    pub fn from_root(root: &Path) -> AppDirectories {
        AppDirectories { settings: root.to_owned(), recovery: root.join("recovery") }
    }

    pub fn session_file(&self) -> PathBuf {
        self.recovery.with_file_name("session.json")
    }

    pub fn settings_file(&self) -> PathBuf {
        self.settings.join("settings.json")
    }
}
