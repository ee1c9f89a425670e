//! Tracks where each byte in the memory of a running program came from.

use std::ops::Range;

use super::basic_taint::BasicTaintTracker;
use super::cpu_taint::{AssemblyIndex, ByteOrigin, CpuTaintTracker};
use super::detector::MemoryProvenance;
use super::site::{ByteSource, ReadOnlyReason};
use crate::asm::ContentKind;
use crate::basic::Listing;
use crate::debug::TracedMachine;
use crate::machine::Machine;
use crate::project::Program;

pub struct ProvenanceTracker<'a> {
    pub traced: TracedMachine,
    pub basic_taint: Option<BasicTaintTracker<'a>>,
    pub cpu_taint: Option<CpuTaintTracker>,
    /// The listing and the address of its first line.
    listing: Option<(&'a Listing, u16)>,
    assembly_index: Option<AssemblyIndex<'a>>,
    /// The addresses that the program's image loaded, excluding its BASIC lines.
    loaded: Range<usize>,
}

impl<'a> ProvenanceTracker<'a> {
    /// Tracks a copy of `machine`, which has just loaded `program`.
    pub fn new(program: &'a Program, machine: &dyn Machine) -> Self {
        let spec = program.model().spec();
        let mut traced = TracedMachine::new(machine.clone_box());
        if program.listing().is_some() {
            traced.trap_effects();
        }
        ProvenanceTracker {
            traced,
            basic_taint: program.built_listing().map(|listing| BasicTaintTracker::new(listing, machine)),
            cpu_taint: None,
            listing: program.built_listing().map(|listing| (listing, spec.interpreter.program_start(machine))),
            assembly_index: program.assembly().map(AssemblyIndex::new),
            loaded: spec.graphics.find_loaded_range(program),
        }
    }

    pub fn machine(&self) -> &dyn Machine {
        &*self.traced.machine
    }
}

impl MemoryProvenance for ProvenanceTracker<'_> {
    fn find_source(&self, address: u16, byte: u8) -> ByteSource {
        let assembled = |address: u16| self.assembly_index.as_ref()?.find_source(address);
        if let Some(source) = self.basic_taint.as_ref().and_then(|basic_taint| basic_taint.find_source(address, byte)) {
            source
        } else if self.traced.instrumentation.was_written(address) {
            match self.cpu_taint.as_ref().map(|cpu_taint| cpu_taint.origin(address)) {
                Some(ByteOrigin::Rom) => Err(ReadOnlyReason::FromRom),
                Some(ByteOrigin::Loaded(from))
                    if from != address
                        && let Some(source) = assembled(from) =>
                {
                    source
                }
                _ => Err(ReadOnlyReason::MachineCode),
            }
        } else if let Some(number) = self.find_line_number(address) {
            Err(ReadOnlyReason::InLine(number))
        } else {
            assembled(address).unwrap_or(Err(if self.is_initialized(address) {
                ReadOnlyReason::NoSource
            } else {
                ReadOnlyReason::Uninitialized
            }))
        }
    }

    fn is_initialized(&self, address: u16) -> bool {
        let is_loaded = self
            .assembly_index
            .as_ref()
            .map_or(self.loaded.contains(&address.into()), |assembly_index| assembly_index.entry_at(address).is_some());
        is_loaded || self.traced.instrumentation.was_written(address)
    }

    fn find_line_number(&self, address: u16) -> Option<u16> {
        let (listing, start) = self.listing?;
        Some(listing.locate_byte(address.checked_sub(start)?.into())?.0.number)
    }

    fn is_sprite_data(&self, address: u16) -> bool {
        let is_data = |byte_address: u16| match (
            &self.basic_taint,
            self.assembly_index.as_ref().and_then(|assembly_index| assembly_index.entry_at(byte_address)),
        ) {
            (Some(basic_taint), _) => basic_taint.is_from_literal(byte_address),
            // Text and tables start on a 64-byte boundary only by chance.
            (_, Some(entry)) => entry.kind == ContentKind::Data && (byte_address > address || entry.address % 64 == 0),
            _ => false,
        };
        (address..=address + 62).all(is_data)
    }
}
