//! Appends bitmaps to an assembly source, at an address from which the video chip can read them.

use std::fmt::Write;

use super::GraphicsLoader;
use crate::asm::Assembly;
use crate::common::Edit;
use crate::cpu::InstructionSet;
use crate::graphics::GraphicKind;
use crate::project::Program;

/// The address of the bitmaps in a source that emits no bytes: it leaves room for a BASIC stub.
const DEFAULT_START_ADDRESS: u32 = 0x0840;

pub fn generate_loader(
    program: &Program,
    assembly: &Assembly,
    kind: GraphicKind,
    bitmaps: &[Vec<u8>],
) -> GraphicsLoader {
    if assembly.instruction_set == InstructionSet::Z80 {
        return generate_z80_rows(assembly, kind, bitmaps);
    }
    let hidden = program.model().spec().graphics.hidden_video_addresses();
    let (label_stem, alignment) = if kind == GraphicKind::Sprite { ("sprite", 64) } else { ("charset", 0x800) };
    let cost = bitmaps.len() * usize::from(kind.stride());
    let end = assembly.blocks.iter().filter(|block| !block.is_virtual).map(|block| block.start + block.length).max();
    let mut start = end.unwrap_or(DEFAULT_START_ADDRESS).next_multiple_of(alignment);
    if start < hidden.end && start + cost as u32 > hidden.start {
        start = hidden.end;
    }
    let label = find_free_label(assembly, label_stem);
    let needs_origin = start == hidden.end || assembly.blocks.last().map(|block| block.start + block.length) != end;
    let mut text = if needs_origin { format!("\n* = ${start:04x}\n") } else { format!("\n.align {alignment}\n") };
    _ = writeln!(text, "{label}:");
    for bitmap in bitmaps {
        for row in bitmap.chunks(kind.size().0 / 8) {
            let row: Vec<String> = row.iter().map(|byte| format!("%{byte:08b}")).collect();
            _ = writeln!(text, "    .byte {}", row.join(", "));
        }
        text += if kind == GraphicKind::Sprite { "    .byte 0\n" } else { "\n" };
    }
    let offset = program.text().len();
    GraphicsLoader {
        title: "Rows of bits",
        new_line_count: text.lines().count(),
        edits: vec![Edit { span: offset..offset, text }],
        cost,
        excess_length: 0,
        is_cropped: false,
        address: start as u16,
    }
}

fn find_free_label(assembly: &Assembly, stem: &str) -> String {
    (1..)
        .map(|number| format!("{stem}{number}"))
        .find(|label| assembly.find_symbol(label).is_none())
        .unwrap_or_default()
}

/// The program draws these itself, or points a system variable at them, so they need no alignment.
fn generate_z80_rows(assembly: &Assembly, kind: GraphicKind, bitmaps: &[Vec<u8>]) -> GraphicsLoader {
    let mut text = format!("\n{}:\n", find_free_label(assembly, "bitmap"));
    for bitmap in bitmaps {
        for row in bitmap.chunks(kind.size().0 / 8) {
            let row: Vec<String> = row.iter().map(|byte| format!("%{byte:08b}")).collect();
            _ = writeln!(text, "    defb {}", row.join(","));
        }
        text.push('\n');
    }
    let offset = assembly.find_append_offset();
    GraphicsLoader {
        title: "Rows of bits",
        new_line_count: text.lines().count(),
        edits: vec![Edit { span: offset..offset, text }],
        cost: bitmaps.len() * kind.byte_count(),
        excess_length: 0,
        is_cropped: false,
        address: assembly.blocks.last().map_or(0, |block| block.addresses().end as u16),
    }
}
