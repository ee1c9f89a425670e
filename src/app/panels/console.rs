//! The Console panel: runs the command language of `tenliner debug`.

use egui::{Key, Modifiers, ScrollArea, Ui};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::DebugCommand;
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};

pub const SPEC: PanelSpec =
    PanelSpec::new("Console", "Console", Icon::Terminal, DockRegion::BelowDocuments, |panels| &mut panels.console)
        .open_by_default();

const MAX_LINE_COUNT: usize = 5000;
const ASSEMBLY_EXAMPLES: &str =
    "break loop if [lives]==0    watch score    print x+1    who cell 10,4    tracei 20    help";
const BASIC_EXAMPLES: &str =
    "break 30:2 if x>9    watch s    print x*2    who cell 10,4    do BEEP 1,0    goto 100    help";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConsoleLineKind {
    Command,
    Output,
    Error,
}

#[derive(Default)]
pub struct ConsolePanel {
    lines: Vec<(ConsoleLineKind, String)>,
    input: String,
    history: Vec<String>,
    /// The number of entries from the end of `history` that the arrow keys have selected.
    history_depth: usize,
}

impl ConsolePanel {
    pub fn append(&mut self, kind: ConsoleLineKind, text: &str) {
        self.lines.extend(text.lines().map(|line| (kind, line.to_owned())));
        self.lines.drain(..self.lines.len().saturating_sub(MAX_LINE_COUNT));
    }

    fn show_prompt(&mut self, ui: &mut Ui, commands: &mut Vec<AppCommand>) {
        ui.label(widgets::icon(Icon::ChevronRight).color(Palette::of(ui).accent));
        let field = widgets::text_field(ui, &mut self.input, "Debugger command", f32::INFINITY);
        let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        let (up, down) = if field.has_focus() { (presses(Key::ArrowUp), presses(Key::ArrowDown)) } else { (0, 0) };
        if up != down {
            self.history_depth = (self.history_depth + up).saturating_sub(down).min(self.history.len());
            self.input = self.history.get(self.history.len() - self.history_depth).cloned().unwrap_or_default();
            widgets::select_characters(&field, self.input.chars().count()..self.input.chars().count());
        }
        if widgets::was_submitted(&field) && !self.input.trim().is_empty() {
            let command = std::mem::take(&mut self.input);
            self.append(ConsoleLineKind::Command, &format!("> {command}"));
            self.history.push(command.clone());
            self.history_depth = 0;
            commands.push(DebugCommand::RunConsoleLine(command).into());
        }
    }
}

impl Panel for ConsolePanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let palette = Palette::of(ui);
        widgets::toolbar(ui, "prompt", Edge::Bottom, |ui| self.show_prompt(ui, commands));
        if self.lines.is_empty() {
            let is_assembly = context.active_document().is_some_and(|document| document.is_assembly());
            return widgets::placeholder(
                ui,
                Icon::Terminal,
                if is_assembly { ASSEMBLY_EXAMPLES } else { BASIC_EXAMPLES },
            );
        }
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.style_mut().interaction.selectable_labels = true;
        let area =
            ScrollArea::both().auto_shrink(false).min_scrolled_height(0.0).stick_to_bottom(true).content_margin(8);
        area.show_rows(ui, ui.text_style_height(&egui::TextStyle::Monospace), self.lines.len(), |ui, visible| {
            for (kind, line) in &self.lines[visible] {
                let colour = [palette.accent, palette.text, palette.red][*kind as usize];
                ui.add(egui::Label::new(widgets::code(line).color(colour)).extend());
            }
        });
    }
}
