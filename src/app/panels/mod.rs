//! The panels. To add one, define its `SPEC`, add that to [`PANELS`], and add its state to [`Panels`].

mod address_menu;
pub mod breakpoints;
pub mod build;
pub mod characters;
pub mod chips;
pub mod code_block;
pub mod console;
pub mod cpu;
pub mod designer;
mod disassembly_table;
pub mod events;
pub mod explain;
pub mod game;
pub mod keyboard;
pub mod medium;
pub mod memory;
pub mod memory_search;
pub mod outline;
pub mod playtest;
pub mod problems;
pub mod profile;
pub mod screen_designer;
pub mod search;
pub mod sizes;
pub mod sound;
pub mod start;
pub mod states;
pub mod test_scripts;
mod timeline;
pub mod trace;
mod value_detail;
pub mod variables;
pub mod video;
pub mod write_history;

use egui::Ui;

use super::widgets::{self, Icon};
use super::{AppCommand, ViewContext};
use crate::workspace::emulator::EmulatorSnapshot;

pub const PANELS: &[&PanelSpec] = &[
    &start::SPEC,
    &game::SPEC,
    &problems::SPEC,
    &outline::SPEC,
    &search::SPEC,
    &explain::SPEC,
    &console::SPEC,
    &designer::SPEC,
    &screen_designer::SPEC,
    &sound::SPEC,
    &write_history::SPEC,
    &profile::SPEC,
    &playtest::SPEC,
    &test_scripts::SPEC,
    &states::SPEC,
    &medium::SPEC,
    &build::SPEC,
    &characters::SPEC,
    &breakpoints::SPEC,
    &sizes::SPEC,
    &variables::SPEC,
    &video::SPEC,
    &memory::SPEC,
    &cpu::SPEC,
    &trace::SPEC,
    &events::SPEC,
    &memory_search::SPEC,
    &code_block::SPEC,
    &keyboard::SPEC,
    &chips::SPEC,
];

/// The state of every panel.
#[derive(Default)]
pub struct Panels {
    pub code_block: code_block::CodeBlockPanel,
    pub console: console::ConsolePanel,
    pub game: game::GamePanel,
    pub graphics: designer::GraphicsPanel,
    pub memory: memory::MemoryPanel,
    pub outline: outline::OutlinePanel,
    pub playtest: playtest::PlaytestPanel,
    pub screens: screen_designer::ScreenPanel,
    pub sound: sound::SoundPanel,
    pub states: states::StatesPanel,
    pub tests: test_scripts::TestsPanel,
    pub search: search::SearchPanel,
    pub variables: variables::VariablesPanel,
    pub write_history: write_history::WriteHistoryPanel,
    breakpoints: breakpoints::BreakpointsPanel,
    characters: characters::CharactersPanel,
    chips: chips::ChipsPanel,
    cpu: cpu::CpuPanel,
    events: events::EventsPanel,
    memory_search: memory_search::MemorySearchPanel,
    trace: trace::TracePanel,
    explain: explain::ExplainPanel,
    keyboard: keyboard::KeyboardPanel,
    medium: medium::MediumPanel,
    problems: problems::ProblemsPanel,
    profile: profile::ProfilePanel,
    build: build::BuildPanel,
    sizes: sizes::LabelSizesPanel,
    start: start::StartPanel,
    video: video::VideoPanel,
}

impl Panels {
    pub fn find_by_id(&mut self, id: &str) -> Option<&mut dyn Panel> {
        Some((find_panel(id)?.select_state)(self))
    }
}

pub trait Panel {
    /// Draws the panel, which is done only while its tab is active. It changes other state only through `commands`.
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>);
}

/// The part of the dock in which a panel opens by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DockRegion {
    Documents,
    BelowDocuments,
    Game,
    BelowGame,
}

pub struct PanelSpec {
    /// Identifies the panel in stored layouts, so it must never change.
    pub id: &'static str,
    pub title: &'static str,
    pub icon: Icon,
    pub(super) region: DockRegion,
    pub(super) is_open_by_default: bool,
    /// Whether the panel takes more than half of its column while it is visible.
    pub(super) is_tall: bool,
    /// Whether its column also takes most of the window's width.
    pub(super) is_wide: bool,
    select_state: fn(&mut Panels) -> &mut dyn Panel,
}

impl PanelSpec {
    const fn new(
        id: &'static str,
        title: &'static str,
        icon: Icon,
        region: DockRegion,
        select_state: fn(&mut Panels) -> &mut dyn Panel,
    ) -> Self {
        PanelSpec { id, title, icon, region, is_open_by_default: false, is_tall: false, is_wide: false, select_state }
    }

    const fn tall(self) -> Self {
        PanelSpec { is_tall: true, ..self }
    }

    const fn large(self) -> Self {
        PanelSpec { is_tall: true, is_wide: true, ..self }
    }

    const fn open_by_default(self) -> Self {
        PanelSpec { is_open_by_default: true, ..self }
    }
}

pub fn find_panel(id: &str) -> Option<&'static PanelSpec> {
    PANELS.iter().copied().find(|spec| spec.id == id)
}

/// Returns the latest snapshot. If no program is running, shows a placeholder that names the panel's `content`.
fn find_snapshot_or_show_placeholder<'a>(
    ui: &mut Ui,
    context: &ViewContext<'a>,
    icon: Icon,
    content: &str,
) -> Option<&'a EmulatorSnapshot> {
    if context.emulator().is_none() {
        widgets::placeholder(ui, icon, &format!("Run a program to see its {content}."));
    }
    Some(&context.emulator()?.snapshot)
}
