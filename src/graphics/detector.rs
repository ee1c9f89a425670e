//! Detects the memory that a machine displays as glyphs and sprites, and records its contents.

use std::collections::BTreeMap;

use super::site::{ByteSource, ReadOnlyReason};
use super::{Graphic, GraphicKind, PrintedGlyph};
use crate::machine::Machine;

/// More bitmaps than this at one address are treated as a computed animation.
const MAX_VERSION_COUNT: usize = 32;
/// The colours of a sprite that has not been displayed.
const DEFAULT_SPRITE_COLOURS: [u8; 4] = [6, 1, 1, 1];

/// Provenance queries about the bytes in memory.
pub trait MemoryProvenance {
    fn find_source(&self, address: u16, byte: u8) -> ByteSource;
    /// Whether the program has loaded or written the byte at `address`.
    fn is_initialized(&self, address: u16) -> bool;
    /// Returns the number of the BASIC line that is stored at `address`.
    fn find_line_number(&self, address: u16) -> Option<u16>;
    /// Whether the block at `address` looks like a sprite: it was initialised as a whole, and holds no code.
    fn is_sprite_data(&self, address: u16) -> bool;
}

/// An address from which the machine can fetch a bitmap.
#[derive(Clone)]
struct GraphicSlot {
    /// The index in the set: a UDG's letter counted from 0, a character code or a sprite pointer.
    code: u8,
    multicolour: bool,
    colours: [u8; 4],
    /// Whether the glyph has been printed, or an enabled sprite has used the block.
    is_shown: bool,
    /// The bytes at the last sample, and whether they have been recorded.
    last_sample: (Vec<u8>, bool),
    versions: Vec<(Vec<u8>, Vec<ByteSource>)>,
}

#[derive(Default)]
pub struct GraphicsDetector {
    slots: BTreeMap<(GraphicKind, u16), GraphicSlot>,
    /// The first address of each set of glyphs, in the order of their first use.
    sets: Vec<(GraphicKind, u16)>,
    /// The pointers at the last sample. Setting a pointer takes several POKEs, so it counts only when two consecutive
    /// samples agree.
    previous_pointers: Vec<(GraphicKind, u16)>,
    /// Whether a sample has found a new bitmap that machine code wrote.
    pub has_new_machine_code_writes: bool,
}

impl GraphicsDetector {
    fn get_or_insert_slot(&mut self, kind: GraphicKind, address: u16, code: u8, colours: [u8; 4]) -> &mut GraphicSlot {
        let new = || GraphicSlot {
            code,
            multicolour: false,
            colours,
            is_shown: false,
            last_sample: (Vec::new(), false),
            versions: Vec::new(),
        };
        self.slots.entry((kind, address)).or_insert_with(new)
    }

    pub fn add_set(&mut self, kind: GraphicKind, base: u16, machine: &dyn Machine) {
        if !self.sets.contains(&(kind, base)) {
            self.sets.push((kind, base));
            let adapter = machine.model().spec().graphics;
            let (codes, colours) = (adapter.glyph_indices(kind), adapter.read_glyph_colours(machine));
            for (code, address) in codes.filter_map(|code| Some((code, base.checked_add(8 * u16::from(code) + 7)? - 7)))
            {
                self.get_or_insert_slot(kind, address, code, colours);
            }
        }
    }

    pub fn add_sprite(&mut self, address: u16) {
        self.get_or_insert_slot(GraphicKind::Sprite, address, (address >> 6) as u8, DEFAULT_SPRITE_COLOURS);
    }

    /// Samples the machine's character set and sprite pointers.
    pub fn sample_pointers(&mut self, machine: &dyn Machine, sources: &dyn MemoryProvenance) {
        let spec = machine.model().spec();
        let glyph_sets = spec.graphics.find_glyph_sets(machine);
        let previous = std::mem::replace(&mut self.previous_pointers, glyph_sets.clone());
        for (kind, base) in glyph_sets {
            if previous.contains(&(kind, base)) {
                self.add_set(kind, base, machine);
            }
        }
        let min_sprite_address = spec.graphics.capabilities().min_sprite_address;
        for sprite in spec.video.read_sprites(machine) {
            let is_data = sources.is_sprite_data(sprite.address);
            let is_pointer_set = sources.is_initialized(sprite.pointer_address);
            if sprite.enabled && is_pointer_set {
                self.previous_pointers.push((GraphicKind::Sprite, sprite.address));
            }
            let is_stable = sprite.enabled && previous.contains(&(GraphicKind::Sprite, sprite.address));
            if is_data && (sprite.enabled || is_pointer_set) || is_stable && sprite.address >= min_sprite_address {
                self.add_sprite(sprite.address);
            }
            if sprite.enabled
                && let Some(slot) = self.slots.get_mut(&(GraphicKind::Sprite, sprite.address))
            {
                slot.is_shown |= is_stable;
                let [first, third] = sprite.multicolour.unwrap_or([sprite.colour; 2]);
                slot.multicolour = sprite.multicolour.is_some();
                slot.colours = [sprite.background_colour, first, sprite.colour, third];
            }
        }
    }

    /// Handles a POKE before it runs. A sprite pointer may hold `value` too briefly to be sampled.
    pub fn record_poke(&mut self, address: u16, value: u8, machine: &dyn Machine) {
        if let Some(sprite_address) = machine.model().spec().graphics.find_poked_sprite(machine, address, value) {
            self.add_sprite(sprite_address);
        }
    }

    /// Handles a character that is about to be printed. If the ROM copies its bitmap, that must now be complete.
    pub fn record_print(&mut self, code: u8, machine: &dyn Machine, sources: &dyn MemoryProvenance) {
        let Some(PrintedGlyph { kind, set_address, index, colours }) =
            machine.model().spec().graphics.find_printed_glyph(machine, code)
        else {
            return;
        };
        let address = set_address.wrapping_add(8 * u16::from(index));
        if !machine.is_rom(address) {
            self.add_set(kind, set_address, machine);
            if let Some(slot) = self.slots.get_mut(&(kind, address)) {
                slot.colours = colours.unwrap_or(slot.colours);
                slot.is_shown = true;
                slot.sample_bitmap(kind, address, machine, sources, true);
            }
        }
    }

    /// Records each bitmap that is unchanged since the last sample, or all of them if `is_last`. Returns true if any is
    /// new.
    pub fn sample_bitmaps(&mut self, machine: &dyn Machine, sources: &dyn MemoryProvenance, is_last: bool) -> bool {
        self.add_adjacent_sprites(sources);
        self.sample_character_colours(machine);
        let mut has_new_bitmap = false;
        for (&(kind, address), slot) in &mut self.slots {
            if slot.sample_bitmap(kind, address, machine, sources, is_last) {
                has_new_bitmap = true;
                self.has_new_machine_code_writes |= slot
                    .versions
                    .iter()
                    .any(|(_, byte_sources)| byte_sources.contains(&Err(ReadOnlyReason::MachineCode)));
            }
        }
        has_new_bitmap
    }

    /// Adds the sprite data blocks adjacent to known sprites: they are animation frames, even if not yet displayed.
    fn add_adjacent_sprites(&mut self, sources: &dyn MemoryProvenance) {
        let mut pending: Vec<u16> =
            self.slots.keys().filter(|(kind, _)| *kind == GraphicKind::Sprite).map(|key| key.1).collect();
        while let Some(known_address) = pending.pop() {
            for address in [known_address.checked_sub(64), known_address.checked_add(64)].into_iter().flatten() {
                let is_taken = [GraphicKind::Sprite, GraphicKind::Char]
                    .iter()
                    .any(|&kind| self.slots.contains_key(&(kind, address)));
                if !is_taken && sources.is_sprite_data(address) {
                    let GraphicSlot { multicolour, colours, .. } = self.slots[&(GraphicKind::Sprite, known_address)];
                    self.get_or_insert_slot(GraphicKind::Sprite, address, (address >> 6) as u8, colours).multicolour =
                        multicolour;
                    pending.push(address);
                }
            }
        }
    }

    fn sample_character_colours(&mut self, machine: &dyn Machine) {
        for character in machine.model().spec().graphics.list_displayed_characters(machine) {
            if let Some(slot) = self.slots.get_mut(&(GraphicKind::Char, character.address)) {
                slot.multicolour = character.multicolour;
                slot.colours = character.colours;
            }
        }
    }

    pub fn into_graphics(self, machine: &dyn Machine) -> Vec<Graphic> {
        let mut graphics = Vec::new();
        for ((kind, address), slot) in self.slots {
            let name = match kind {
                GraphicKind::Udg => char::from(b'a' + slot.code).to_string(),
                GraphicKind::Char => machine.model().spec().graphics.format_character_name(slot.code),
                _ => slot.code.to_string(),
            };
            let set = self.sets.iter().position(|&set| set == (kind, address.wrapping_sub(8 * u16::from(slot.code))));
            for (version, (bytes, sources)) in slot.versions.into_iter().enumerate() {
                let GraphicSlot { multicolour, colours, .. } = slot;
                let graphic = Graphic { kind, name: name.clone(), address, multicolour, colours, bytes, sources };
                graphics.push(((kind, set, version, address), graphic));
            }
        }
        graphics.sort_by_key(|(order, _)| *order);
        let mut counts = BTreeMap::new();
        let make_name_unique = |(_, mut graphic): (_, Graphic)| {
            let count = counts.entry((graphic.kind, graphic.name.clone())).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                graphic.name += &format!(" ({count})");
            }
            graphic
        };
        graphics.into_iter().map(make_name_unique).collect()
    }
}

impl GraphicSlot {
    fn sample_bitmap(
        &mut self,
        kind: GraphicKind,
        address: u16,
        machine: &dyn Machine,
        sources: &dyn MemoryProvenance,
        skip_stability_check: bool,
    ) -> bool {
        let addresses = (0..kind.byte_count() as u16).map(|offset| address.wrapping_add(offset));
        let spec = machine.model().spec();
        // A set's pointer may be aimed into BASIC's workspace for a few glyphs; the rest of that set is unrelated data.
        let workspace = spec.graphics.find_interpreter_workspace(machine);
        let is_defined = |address: u16| match self.is_shown {
            true => sources.is_initialized(address) || sources.find_line_number(address).is_some(),
            false => sources.is_initialized(address) && !workspace.contains(&address),
        };
        if !addresses.clone().any(is_defined) {
            return false;
        }
        let bytes: Vec<u8> = addresses.clone().map(|address| spec.video.peek_video(machine, address)).collect();
        let is_stable = self.last_sample.0 == bytes;
        if is_stable && self.last_sample.1 {
            return false;
        }
        self.last_sample = (bytes.clone(), is_stable || skip_stability_check);
        if !self.last_sample.1 {
            return false;
        }
        let byte_sources: Vec<ByteSource> =
            addresses.zip(&bytes).map(|(address, &byte)| sources.find_source(address, byte)).collect();
        let is_cleared = bytes.iter().all(|&byte| byte == 0)
            && byte_sources.iter().all(|source| *source == byte_sources[0] || source.is_err());
        let is_default = match kind {
            GraphicKind::Sprite => byte_sources.iter().all(|source| *source == Err(ReadOnlyReason::Uninitialized)),
            _ => spec.graphics.is_rom_glyph(machine, kind, self.code, &bytes),
        };
        !(is_cleared || is_default && byte_sources.iter().all(Result::is_err))
            && self.record_version(bytes, byte_sources)
    }

    /// Adds a version if `sources` has different literals; otherwise keeps the more complete of the two bitmaps.
    /// Returns true if a source is new.
    fn record_version(&mut self, bytes: Vec<u8>, sources: Vec<ByteSource>) -> bool {
        let is_subset = |part: &[ByteSource], whole: &[ByteSource]| {
            part.iter().zip(whole).all(|(part, whole)| part.is_err() || part == whole)
        };
        // A loop that first clears the bitmap leaves the same site in many bytes.
        let is_unfinished = |(bytes, old): &(Vec<u8>, Vec<ByteSource>)| {
            let is_filler =
                |offset: usize| bytes[offset] == 0 && old.iter().filter(|other| **other == old[offset]).count() > 1;
            (0..old.len()).all(|offset| old[offset].is_err() || old[offset] == sources[offset] || is_filler(offset))
        };
        if let Some(index) = self.versions.iter().position(is_unfinished) {
            let is_new = !is_subset(&sources, &self.versions[index].1);
            self.versions[index] = (bytes, sources);
            return is_new;
        }
        let is_new =
            self.versions.len() < MAX_VERSION_COUNT && !self.versions.iter().any(|(_, old)| is_subset(&sources, old));
        if is_new {
            self.versions.push((bytes, sources));
        }
        is_new
    }
}
