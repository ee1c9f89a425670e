//! The Code block panel: the disassembly of a block of bytes on a tape.

use std::sync::Arc;

use egui::{RichText, ScrollArea, Ui};

use super::disassembly_table::DisassemblyTable;
use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::FileCommand;
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext, actions, table};
use crate::debug::disassembly::{DisassemblyRow, convert_code_block_to_source, disassemble_code_block};
use crate::host::TaskHandle;
use crate::project::CodeBlock;
use crate::workspace::emulator::EmulatorHandle;
use crate::workspace::{Document, DocumentId, StoredLabels};

pub const SPEC: PanelSpec =
    PanelSpec::new("Code block", "Code block", Icon::Binary, DockRegion::Documents, |panels| &mut panels.code_block);

#[derive(Default)]
pub struct CodeBlockPanel {
    block: Option<(DocumentId, Arc<CodeBlock>)>,
    /// The labels with which the latest listing was requested.
    labels: Option<StoredLabels>,
    task: Option<TaskHandle<Vec<DisassemblyRow>>>,
    rows: Vec<DisassemblyRow>,
    /// For each displayed line, an index into `rows`, and whether the line is that row's label.
    lines: Vec<(usize, bool)>,
    visible_lines: std::ops::Range<usize>,
    /// The line to scroll to the top.
    scroll_target: Option<usize>,
    error: Option<String>,
}

impl CodeBlockPanel {
    pub fn open_block(&mut self, document_id: DocumentId, block: CodeBlock) {
        let block = Some((document_id, Arc::new(block)));
        *self = CodeBlockPanel { block, scroll_target: Some(0), ..CodeBlockPanel::default() };
    }

    /// Returns whether the CPU of `emulator` is in the block. If it `has_stopped` there, its row is scrolled into view.
    pub fn reveal_stop(&mut self, emulator: &EmulatorHandle, has_stopped: bool) -> bool {
        let pc = emulator.snapshot.machine.pc();
        let contains_pc =
            |(id, block): &(_, Arc<CodeBlock>)| *id == emulator.document_id && block.read_byte(pc).is_some();
        let is_inside = self.block.as_ref().is_some_and(contains_pc);
        if is_inside && has_stopped && !self.visible_lines.contains(&(self.find_line(pc) + 1)) {
            self.scroll_target = Some(self.find_line(pc).saturating_sub(self.visible_lines.len() / 3));
        }
        is_inside
    }

    fn find_line(&self, address: u16) -> usize {
        self.lines.partition_point(|&(index, _)| self.rows[index].address < address)
    }

    fn update_listing(&mut self, context: &ViewContext, document: &Document, block: &Arc<CodeBlock>) {
        let labels = context.workspace.get_stored_labels(document);
        if self.labels.as_ref() != Some(labels) {
            self.labels = Some(labels.clone());
            let (program, block, labels) = (document.program().clone(), block.clone(), labels.clone());
            let list_rows = move |_: &_| Ok(disassemble_code_block(&program, &block, &labels.load().0));
            self.task = Some(context.workspace.tasks.spawn(list_rows));
        }
        let Some(result) = self.task.as_ref().and_then(TaskHandle::poll) else { return };
        self.task = None;
        self.error = result.as_ref().err().map(|error| format!("{error:#}"));
        self.rows = result.unwrap_or_default();
        let list_lines = |(index, row): (usize, &DisassemblyRow)| {
            row.label.is_some().then_some((index, true)).into_iter().chain([(index, false)])
        };
        self.lines = self.rows.iter().enumerate().flat_map(list_lines).collect();
    }
}

impl Panel for CodeBlockPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let opened = self.block.clone().and_then(|(id, block)| Some((context.workspace.document(id)?, block)));
        let Some((document, block)) = opened else {
            let text = "Open a tape, and choose one of its blocks of bytes from the list of files above the listing.";
            return widgets::placeholder(ui, Icon::Binary, text);
        };
        self.update_listing(context, document, &block);
        if let Some(error) = &self.error {
            return widgets::placeholder(ui, Icon::CircleX, &widgets::capitalize(error));
        }
        widgets::toolbar(ui, "code block", Edge::Top, |ui| {
            ui.add_space(8.0);
            ui.label(widgets::strong(&block.name));
            ui.add_space(4.0);
            let size = widgets::format_count(block.bytes.len(), "byte");
            let note = format!("{size} at ${:04X} ({}) in {}", block.address, block.address, document.name());
            ui.label(RichText::new(note).size(12.0).color(Palette::of(ui).dim));
            widgets::layout_right_to_left(ui, |ui| {
                actions::inspect::LOAD_SYMBOL_FILE.show_icon_button(ui, context, commands);
                if widgets::icon_button(ui, Icon::FilePlus, "Open as source").clicked() {
                    let text = convert_code_block_to_source(document.program(), &block);
                    commands.push(FileCommand::NewFromText { name: "untitled.asm", text }.into());
                }
                if widgets::icon_button(ui, Icon::Copy, "Copy the listing").clicked() {
                    ui.copy_text(self.rows.iter().map(|row| format!("{row}\n")).collect());
                }
            });
        });
        let emulator = context.emulator().filter(|emulator| emulator.document_id == document.id);
        let listing = DisassemblyTable::begin(ui, document.program().model().spec().cpu, document.id, emulator);
        let mut area = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0);
        if let Some(line_index) = self.scroll_target.take() {
            area = area.vertical_scroll_offset(line_index as f32 * table::ROW_HEIGHT);
        }
        area.show_rows(ui, table::ROW_HEIGHT, self.lines.len(), |ui, visible_lines| {
            // The range includes a line at each end that may be cut off.
            self.visible_lines = visible_lines.start + 2..visible_lines.end.saturating_sub(1);
            for &(index, is_label) in &self.lines[visible_lines] {
                if is_label {
                    listing.show_label(ui, commands, &self.rows[index]);
                } else if let Some(target) = listing.show_row(ui, commands, &self.rows[index])
                    && block.read_byte(target).is_some()
                {
                    self.scroll_target = Some(self.find_line(target));
                    ui.request_repaint();
                }
            }
        });
    }
}
