//! Byte and cycle counts for each source line and each label.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::assembly::{Assembly, ContentKind, SourceMapEntry, SymbolKind};
use super::sources::GlobalSpan;
use crate::cpu::mos6510::opcodes::{self, AddressingMode, OPCODES};
use crate::cpu::{InstructionSet, z80};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineMetrics {
    /// The line number, starting at 1.
    pub line: usize,
    pub address: u16,
    /// All the bytes that the line emits, including macro expansions and every iteration of an enclosing loop.
    pub bytes: Vec<u8>,
    /// The minimum and maximum cycle counts for executing each of those instructions once.
    pub cycles: Option<RangeInclusive<u32>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LabelSize {
    /// The label's name, or a description in parentheses for bytes that have no label.
    pub name: String,
    pub address: Option<u16>,
    pub bytes: usize,
    pub span: Option<GlobalSpan>,
}

impl Assembly {
    /// Returns the cycle counts of `entry`, or `None` for data. A taken branch and a page crossing each add one cycle.
    fn compute_cycle_range(&self, entry: &SourceMapEntry) -> Option<RangeInclusive<u32>> {
        let bytes = (entry.kind == ContentKind::Code).then_some(self.entry_bytes(entry))?;
        if self.instruction_set == InstructionSet::Z80 {
            let cycles = z80::count_cycles(std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)));
            return Some(cycles.min.into()..=cycles.max.into());
        }
        let opcode = OPCODES[usize::from(bytes[0])];
        let penalty_cycles = match opcode.mode {
            AddressingMode::Relative => {
                let target = opcodes::compute_branch_target(entry.address, bytes[1]);
                1 + u32::from(target >> 8 != entry.address.wrapping_add(2) >> 8)
            }
            AddressingMode::AbsoluteX | AddressingMode::AbsoluteY if bytes[1] == 0 => 0,
            _ => u32::from(opcode.has_page_penalty),
        };
        Some(u32::from(opcode.cycles)..=u32::from(opcode.cycles) + penalty_cycles)
    }

    /// Returns the metrics of each line that emits bytes, in line order. `file` is an index into `files`.
    pub fn compute_line_metrics(&self, file: usize) -> Vec<LineMetrics> {
        let Some(source) = self.files.get(file) else { return Vec::new() };
        let newlines: Vec<usize> = source.text.match_indices('\n').map(|(offset, _)| offset).collect();
        let mut metrics_by_line: BTreeMap<usize, LineMetrics> = BTreeMap::new();
        let mut lines = Vec::new();
        for entry in self.source_map.iter().filter(|entry| entry.kind != ContentKind::Reserved) {
            let spans = self.expansion_stack(entry).map(|span| self.resolve_span(span));
            let starts = spans.filter(|span| span.file == file).map(|span| span.span.start);
            lines.extend(starts.map(|start| 1 + newlines.partition_point(|&newline| newline < start)));
            lines.sort_unstable();
            lines.dedup();
            for line in lines.drain(..) {
                let metrics = metrics_by_line.entry(line).or_insert(LineMetrics {
                    line,
                    address: entry.address,
                    bytes: Vec::new(),
                    cycles: None,
                });
                metrics.bytes.extend_from_slice(self.entry_bytes(entry));
                if let Some(entry_cycles) = self.compute_cycle_range(entry) {
                    let line_cycles = metrics.cycles.take().unwrap_or(0..=0);
                    metrics.cycles =
                        Some(line_cycles.start() + entry_cycles.start()..=line_cycles.end() + entry_cycles.end());
                }
            }
        }
        metrics_by_line.into_values().collect()
    }

    /// Divides the output file's size among the outermost labels. Each label gets the bytes up to the next one.
    pub fn compute_label_sizes(&self) -> Vec<LabelSize> {
        let mut labels = BTreeMap::new();
        for symbol in self.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Label) {
            if let Some(address) = symbol.value {
                labels.entry(address).or_insert(symbol);
            }
        }
        let build_unlabelled = |name: &str, address: Option<u16>, bytes: usize| LabelSize {
            name: format!("({name})"),
            address,
            bytes,
            span: None,
        };
        let mut sizes =
            vec![build_unlabelled("load address", None, if self.is_raw_binary { 0 } else { self.prg.len().min(2) })];
        for block in self.blocks.iter().filter(|block| !block.is_virtual) {
            sizes.push(build_unlabelled(
                if block.name.is_empty() { "no label" } else { &block.name },
                Some(block.start as u16),
                0,
            ));
            for entry in self.find_entries_in(block) {
                let is_parent_of = |outer: &LabelSize, inner: &str| {
                    inner.strip_prefix(&outer.name).is_some_and(|rest| rest.starts_with('.'))
                };
                if let Some(label) = labels
                    .get(&entry.address)
                    .filter(|label| !sizes.last().is_some_and(|last| is_parent_of(last, &label.name)))
                {
                    sizes.push(LabelSize {
                        name: label.name.clone(),
                        address: label.value,
                        bytes: 0,
                        span: Some(label.span),
                    });
                }
                if let Some(last) = sizes.last_mut() {
                    last.bytes += entry.length as usize;
                }
            }
        }
        let attributed_size: usize = sizes.iter().map(|size| size.bytes).sum();
        sizes.push(build_unlabelled(
            "gaps between blocks",
            None,
            self.output_file().len().saturating_sub(attributed_size),
        ));
        sizes.retain(|size| size.bytes > 0);
        sizes
    }
}
