//! The Memory panel: a hex editor with search, banks, address names and highlighting of recent accesses.

use egui::{Align2, Event, EventFilter, Key, Rect, RichText, Role, ScrollArea, Sense, Ui, pos2, vec2};

use super::address_menu::{create_watchpoint_command, show_address_menu};
use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::{EmulatorCommand, ViewCommand};
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::debug::Request;
use crate::machine::{MemoryAddress, MemoryBank};
use crate::workspace::emulator::{EmulatorHandle, RecentAccessQuery, WriteTarget, find_bytes};

pub const SPEC: PanelSpec =
    PanelSpec::new("Memory", "Memory", Icon::MemoryStick, DockRegion::BelowGame, |panels| &mut panels.memory)
        .open_by_default();

const ROW_HEIGHT: f32 = 18.0;
const ADDRESS_WIDTH: f32 = 70.0;
const BYTE_WIDTH: f32 = 22.0;
const CHARACTER_WIDTH: f32 = 7.6;

#[derive(Default)]
pub struct MemoryPanel {
    /// Its bank, or else the CPU's address space, is what the panel shows.
    selected_address: Option<MemoryAddress>,
    should_reveal: bool,
    /// The first hex digit of the byte that is being typed.
    high_digit: Option<u8>,
    address_text: String,
    pattern: String,
    has_search_failed: bool,
    recent_accesses: RecentAccessQuery,
}

impl Panel for MemoryPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(snapshot) = super::find_snapshot_or_show_placeholder(ui, context, Icon::MemoryStick, "memory") else {
            return;
        };
        let banks = snapshot.machine.model().spec().memory_map.banks;
        // The selected bank can be that of an earlier run on another model.
        if self.selected_address.is_none_or(|selected| selected.bank.is_some_and(|bank| !banks.contains(bank))) {
            self.select_address(snapshot.machine.list_cell_addresses(0, 0)[0].into());
        }
        let Some(emulator) = context.emulator() else { return };
        widgets::toolbar(ui, "memory", Edge::Top, |ui| self.show_toolbar(ui, emulator, commands));
        let column_count: usize =
            if ui.available_width() > ADDRESS_WIDTH + 16.0 * (BYTE_WIDTH + CHARACTER_WIDTH) + 20.0 { 16 } else { 8 };
        let id = ui.scope_id().with("bytes");
        if ui.memory(|memory| memory.has_focus(id)) {
            let filter = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..EventFilter::default() };
            ui.memory_mut(|memory| memory.set_focus_lock_filter(id, filter));
            self.handle_keys(ui, commands, column_count as isize);
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        self.show_header(ui, emulator, column_count);
        let area = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).animated(false);
        area.show_viewport(ui, |ui, visible| self.show_bytes(ui, emulator, commands, id, column_count, visible));
    }
}

impl MemoryPanel {
    pub fn select_address(&mut self, address: MemoryAddress) {
        self.selected_address = Some(address);
        self.should_reveal = true;
        self.high_digit = None;
    }

    fn selected_address(&self) -> MemoryAddress {
        self.selected_address.unwrap_or_default()
    }

    fn show_toolbar(&mut self, ui: &mut Ui, emulator: &EmulatorHandle, commands: &mut Vec<AppCommand>) {
        let (palette, selected) = (Palette::of(ui), self.selected_address());
        let typed = widgets::text_field(ui, &mut self.address_text, "Address or name", 124.0).changed();
        if typed && let Some(address) = emulator.parse_address(&self.address_text) {
            let in_shown_bank =
                selected.bank.filter(|bank| address.bank.is_none() && bank.window.contains(&address.address));
            self.select_address(MemoryAddress { bank: in_shown_bank.or(address.bank), ..address });
        }
        let search = widgets::text_field(ui, &mut self.pattern, "Find hex or \"text\"", 122.0);
        self.has_search_failed &= !search.changed();
        if widgets::was_submitted(&search) {
            let found = find_bytes(&*emulator.snapshot.machine, &self.pattern, selected.add_offset(1));
            self.has_search_failed = found.map(|address| self.select_address(address)).is_none();
        }
        self.show_bank_menu(ui, emulator);
        if selected.bank.is_none() {
            let regions = emulator.list_memory_regions();
            let here =
                regions.iter().rfind(|(start, _)| *start <= selected.address).map_or("Regions", |(_, name)| name);
            widgets::dropdown(ui, "Region", here, |ui| {
                for &(start, name) in &regions {
                    if widgets::choice_item(ui, name == here, name, &format!("${start:04X}")) {
                        self.select_address(start.into());
                    }
                }
            });
        }
        widgets::layout_right_to_left(ui, |ui| {
            if widgets::icon_button(ui, Icon::ScanSearch, "Search for a value by how it changes").clicked() {
                commands.push(ViewCommand::ShowPanel(&super::memory_search::SPEC).into());
            }
            if widgets::icon_button(ui, Icon::Footprints, "Find writes to this byte").clicked() {
                commands.push(EmulatorCommand::FindWrites(WriteTarget::Storage(selected)).into());
            }
            if widgets::icon_button(ui, Icon::Eye, "Break on a write to this byte").clicked() {
                commands.push(create_watchpoint_command(selected, 1));
            }
            let note = if self.has_search_failed {
                RichText::new("Not found").color(palette.red)
            } else {
                RichText::new(emulator.describe_byte(selected)).color(palette.dim)
            };
            widgets::layout_in_rect(ui, ui.available_rect_before_wrap(), |ui| ui.label(note.size(12.0)));
        });
    }

    fn show_bank_menu(&mut self, ui: &mut Ui, emulator: &EmulatorHandle) {
        let (machine, selected) = (&*emulator.snapshot.machine, self.selected_address());
        let banks = machine.model().spec().memory_map.banks;
        if banks.is_empty() {
            return;
        }
        let format_title =
            |bank: Option<&MemoryBank>| bank.map_or("As paged".to_owned(), |bank| format!("Bank {}", bank.number));
        widgets::dropdown(ui, "Bank", &format_title(selected.bank), |ui| {
            if widgets::choice_item(ui, selected.bank.is_none(), &format_title(None), "what the CPU sees") {
                self.select_address(selected.address.into());
            }
            for bank in banks {
                let mapped_address = bank.address_at(0).find_cpu_address(machine);
                let note = mapped_address.map_or_default(|address| format!("at ${address:04X}"));
                if widgets::choice_item(ui, selected.bank == Some(bank), &format_title(Some(bank)), &note) {
                    self.select_address(bank.address_at(selected.address.into()));
                }
            }
        });
    }

    fn show_header(&self, ui: &mut Ui, emulator: &EmulatorHandle, column_count: usize) {
        let (palette, rect) = (Palette::of(ui), ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT)).1);
        let paint = |x: f32, anchor: Align2, text: &str| {
            ui.painter().text(pos2(rect.left() + x, rect.center().y), anchor, text, theme::bold(11.0), palette.faint);
        };
        paint(12.0, Align2::LEFT_CENTER, "Address");
        for column in 0..column_count {
            paint(ADDRESS_WIDTH + (column as f32 + 0.5) * BYTE_WIDTH, Align2::CENTER_CENTER, &format!("+{column:X}"));
        }
        paint(ADDRESS_WIDTH + column_count as f32 * BYTE_WIDTH + 10.0, Align2::LEFT_CENTER, "ASCII");
        let machine = &*emulator.snapshot.machine;
        if let Some(bank) = machine.model().spec().memory_map.banks.iter().find(|bank| bank.is_paged_in(machine))
            && rect.width() > ADDRESS_WIDTH + column_count as f32 * BYTE_WIDTH + 170.0
        {
            paint(rect.width() - 12.0, Align2::RIGHT_CENTER, &format!("Bank {} is paged in", bank.number));
        }
        ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette.border));
    }

    fn show_bytes(
        &mut self,
        ui: &mut Ui,
        emulator: &EmulatorHandle,
        commands: &mut Vec<AppCommand>,
        id: egui::Id,
        column_count: usize,
        visible: Rect,
    ) {
        let bank = self.selected_address().bank;
        let (first, byte_count) = bank.map_or((0.into(), 1 << 16), |bank| (bank.address_at(0), bank.window.len()));
        let area = ui.allocate_space(vec2(ui.available_width(), (byte_count / column_count) as f32 * ROW_HEIGHT)).1;
        let response = widgets::set_accessible_name(ui.interact(area, id, Sense::click()), Role::Grid, "Bytes");
        let locate_cell = |offset: usize| {
            let (row, column) = ((offset / column_count) as f32, (offset % column_count) as f32);
            let corner = area.min + vec2(ADDRESS_WIDTH + column * BYTE_WIDTH, row * ROW_HEIGHT);
            Rect::from_min_size(corner, vec2(BYTE_WIDTH, ROW_HEIGHT))
        };
        let find_row_start = |y: f32| ((y / ROW_HEIGHT) as usize * column_count).min(byte_count);
        let mut offsets = find_row_start(visible.top())..find_row_start(visible.bottom() + ROW_HEIGHT);
        for offset in offsets.clone().step_by(column_count) {
            self.paint_row(ui, emulator, first.add_offset(offset as isize), column_count, locate_cell(offset));
        }
        let hovered = response.hover_pos().and_then(|position| offsets.find(|&at| locate_cell(at).contains(position)));
        if let Some(address) = hovered.map(|offset| first.add_offset(offset as isize)) {
            if response.clicked() || response.secondary_clicked() {
                self.selected_address = Some(address);
                self.high_digit = None;
                response.request_focus();
            }
            response.clone().on_hover_text_at_pointer(emulator.describe_byte(address));
        }
        show_address_menu(&response, emulator, commands, self.selected_address(), 1);
        if std::mem::take(&mut self.should_reveal) {
            let target = locate_cell(usize::from(self.selected_address().address - first.address));
            let is_near = ui.clip_rect().expand(ROW_HEIGHT).contains_rect(target);
            ui.scroll_to_rect(target, (!is_near).then_some(egui::Align::Min));
        }
    }

    fn handle_keys(&mut self, ui: &Ui, commands: &mut Vec<AppCommand>, column_count: isize) {
        let moves =
            [(Key::ArrowLeft, -1), (Key::ArrowRight, 1), (Key::ArrowUp, -column_count), (Key::ArrowDown, column_count)];
        for event in ui.input(|input| input.events.clone()) {
            let address = self.selected_address();
            match event {
                Event::Key { key, pressed: true, .. } => {
                    if let Some(&(_, offset)) = moves.iter().find(|(arrow, _)| *arrow == key) {
                        self.select_address(address.add_offset(offset));
                    }
                }
                Event::Text(text) => match (u8::from_str_radix(&text, 16), self.high_digit) {
                    (Ok(low), Some(high)) => {
                        let request = Request::WriteMemory { address, bytes: vec![high << 4 | low] };
                        commands.push(EmulatorCommand::Send(request).into());
                        self.select_address(address.add_offset(1));
                    }
                    (digit, _) => self.high_digit = digit.ok(),
                },
                _ => {}
            }
        }
    }

    fn paint_row(&mut self, ui: &Ui, emulator: &EmulatorHandle, first: MemoryAddress, length: usize, first_cell: Rect) {
        let (palette, painter, font) = (Palette::of(ui), ui.painter(), theme::mono(12.0));
        let machine = &*emulator.snapshot.machine;
        let start = first_cell.left_center() - vec2(ADDRESS_WIDTH - 12.0, 0.0);
        painter.text(start, Align2::LEFT_CENTER, first, font.clone(), palette.faint);
        let mut letters = String::new();
        for column in 0..length {
            let rect = first_cell.translate(vec2(column as f32 * BYTE_WIDTH, 0.0)).shrink(0.5);
            let address = first.add_offset(column as isize);
            let byte = address.peek(machine);
            if let Some(written) = self.recent_accesses.was_written(emulator, address) {
                painter.rect_filled(rect, 3, if written { palette.orange } else { palette.cyan }.gamma_multiply(0.25));
            }
            let mut text = format!("{byte:02X}");
            if self.selected_address == Some(address) {
                widgets::paint_outline(ui, rect, 3, 1.0, palette.accent);
                text = self.high_digit.map_or(text, |high| format!("{high:X}_"));
            }
            let colour = if byte == 0 {
                palette.faint
            } else if address.bank.is_none() && machine.is_rom(address.address) {
                palette.dim
            } else {
                palette.text
            };
            painter.text(rect.center(), Align2::CENTER_CENTER, text, font.clone(), colour);
            letters.push(if byte.is_ascii_graphic() || byte == b' ' { byte.into() } else { '·' });
        }
        let position = first_cell.left_center() + vec2(length as f32 * BYTE_WIDTH + 10.0, 0.0);
        painter.text(position, Align2::LEFT_CENTER, letters, font, palette.dim);
    }
}
