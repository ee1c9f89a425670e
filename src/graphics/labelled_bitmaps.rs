//! Finds the bitmaps that machine code draws by itself, from the way that its source writes them.

use std::collections::BTreeMap;

use super::cpu_taint::AssemblyIndex;
use super::site::list_assembled_items;
use super::{Graphic, GraphicKind};
use crate::asm::{self, Assembly, ContentKind, Symbol, SymbolKind};

/// A label that contains one of these marks graphics, in whatever radix they are written.
const GRAPHICS_WORDS: [&str; 8] = ["sprite", "gfx", "udg", "tile", "font", "glyph", "bitmap", "graphic"];
/// A label that contains one of these marks data about graphics.
const TABLE_WORDS: [&str; 5] = ["attr", "map_", "tilemap", "colo", "table"];
const MAX_BITMAP_COUNT: usize = 1024;

/// The consecutive rows of byte values under one label.
#[derive(Default)]
struct DataRows {
    bytes: Vec<u8>,
    row_lengths: Vec<usize>,
    has_binary_literal: bool,
}

impl DataRows {
    /// Reads from `start` up to `end`, or up to the first statement that is not a list of values.
    fn read(assembly: &Assembly, index: &AssemblyIndex, start: u16, end: u32) -> DataRows {
        let (mut rows, mut address) = (DataRows::default(), u32::from(start));
        while address < end
            && let Some(entry_index) = index.find_entry_index(address as u16)
            && let entry = &assembly.source_map[entry_index]
            && let items = list_assembled_items(assembly, entry_index)
            && entry.kind == ContentKind::Data
            && u32::from(entry.address) == address
            && items.len() == entry.length as usize
        {
            let text = &assembly.files[assembly.resolve_span(entry.span).file].text;
            let is_binary = |item: &str| asm::z80::parse_number(item).is_some() && asm::z80::split_radix(item).1 == 2;
            rows.has_binary_literal |= items.into_iter().any(|(span, _)| is_binary(&text[span]));
            rows.bytes.extend_from_slice(assembly.entry_bytes(entry));
            rows.row_lengths.push(entry.length as usize);
            address += entry.length;
        }
        rows
    }

    fn select_kind(&self, label: &str) -> Option<GraphicKind> {
        let label = label.to_lowercase();
        let contains_any = |words: &[&str]| words.iter().any(|word| label.contains(word));
        let is_graphics = self.has_binary_literal || contains_any(&GRAPHICS_WORDS) && !contains_any(&TABLE_WORDS);
        let is_wide = self.row_lengths.iter().all(|&length| length == 2);
        let kind = if is_wide { GraphicKind::WideBitmap } else { GraphicKind::Bitmap };
        let has_whole_rows = is_wide || self.row_lengths.iter().all(|&length| length == 1 || length % 8 == 0);
        (is_graphics && has_whole_rows && self.bytes.len().is_multiple_of(kind.byte_count())).then_some(kind)
    }
}

/// Returns the bitmaps under the labels of `assembly`, except those at the addresses of the `detected` graphics.
pub(super) fn find_labelled_bitmaps(assembly: &Assembly, detected: &[Graphic], colours: [u8; 4]) -> Vec<Graphic> {
    let labels = assembly.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Label);
    let labels: BTreeMap<u16, &Symbol> = labels.filter_map(|symbol| Some((symbol.value?, symbol))).collect();
    let ends = labels.keys().skip(1).map(|&address| u32::from(address)).chain([asm::ADDRESS_SPACE_SIZE]);
    let (index, mut bitmaps) = (AssemblyIndex::new(assembly), Vec::new());
    for ((&start, label), end) in labels.iter().zip(ends) {
        let rows = DataRows::read(assembly, &index, start, end);
        let Some(kind) = rows.select_kind(&label.name) else { continue };
        for (number, bytes) in rows.bytes.chunks(kind.byte_count()).enumerate() {
            let address = start + (number * bytes.len()) as u16;
            let sources: Vec<_> =
                (address..=u16::MAX).take(bytes.len()).filter_map(|at| index.find_source(at)).collect();
            if sources.len() == bytes.len() && detected.iter().all(|graphic| graphic.sources != sources) {
                let is_single = bytes.len() == rows.bytes.len();
                let name = if is_single { label.name.clone() } else { format!("{} {}", label.name, number + 1) };
                bitmaps.push(Graphic {
                    kind,
                    name,
                    address,
                    multicolour: false,
                    colours,
                    bytes: bytes.to_vec(),
                    sources,
                });
            }
        }
    }
    bitmaps.truncate(MAX_BITMAP_COUNT);
    bitmaps.sort_by_key(|bitmap| bitmap.kind);
    bitmaps
}
