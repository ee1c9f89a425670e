//! Replays a game to find violations of the rules that the program's text does not show.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::basic::interpreter::{IoEffect, ProgramOutput, StatementLocation};
use crate::basic::{Listing, TokenKind};
use crate::common::Category;
use crate::contest::PlatformRules;
use crate::debug::{Debugger, TraceEvent};
use crate::machine::{Cycle, Machine};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Violation {
    ExecutesRam,
    PokesProgram,
    ReplacesProgram,
    ReadsFile,
}

struct Auditor<'a> {
    debugger: &'a Debugger,
    listing: &'a Listing,
    rules: &'static PlatformRules,
    category: Category,
    /// Files that are read after this cycle are taken to be the user's.
    file_deadline: Cycle,
    /// The stored lines when the program starts.
    original_lines: Vec<u8>,
    poked_addresses: FxHashSet<u16>,
    /// The statement that started last.
    location: Option<StatementLocation>,
    is_running: bool,
    /// The program has ended or read a file since the stored lines were last compared.
    may_be_replaced: bool,
    /// The message for the first violation of each kind.
    violations: BTreeMap<Violation, String>,
}

/// Returns a message for each rule of `category` that the program breaks in the history of `debugger`. Reading a file
/// after `file_deadline` is allowed.
pub fn find_violations(debugger: &Debugger, category: Category, file_deadline: Cycle) -> Vec<String> {
    let Some(listing) = debugger.program().built_listing() else { return Vec::new() };
    let mut start = debugger.clone();
    start.seek(0);
    let (machine, interpreter) = (start.machine(), debugger.history().interpreter());
    let rules = &listing.model.spec().contest.rules;
    let mut auditor = Auditor {
        debugger,
        listing,
        rules,
        category,
        file_deadline,
        original_lines: Vec::new(),
        poked_addresses: FxHashSet::default(),
        location: start.inspect().current_statement(),
        is_running: true,
        may_be_replaced: false,
        violations: BTreeMap::new(),
    };
    auditor.original_lines = auditor.read_lines(machine);
    let ram = (0..=u16::MAX).filter(|&address| !interpreter.is_firmware(machine, address));
    let traps = ram
        .filter(|address| !rules.trampolines.contains(address))
        .chain(interpreter.effect_addresses().iter().copied())
        .chain((rules.find_file_routines)(machine));
    debugger.history().replay_with_traps(traps, |machine, event| auditor.inspect(machine, event));
    auditor.violations.into_values().collect()
}

impl Auditor<'_> {
    fn inspect(&mut self, machine: &dyn Machine, event: TraceEvent) {
        let interpreter = self.debugger.history().interpreter();
        let pc = machine.pc();
        match event {
            TraceEvent::Statement(location) => {
                if std::mem::take(&mut self.may_be_replaced) && self.read_lines(machine) != self.original_lines {
                    self.record(Violation::ReplacesProgram, "loads or enters more BASIC".to_owned());
                }
                self.location = Some(location);
                self.is_running = true;
            }
            TraceEvent::Termination(_) => {
                self.is_running = false;
                self.may_be_replaced = true;
            }
            TraceEvent::Trap if !interpreter.is_firmware(machine, pc) => {
                // The 128K's PLAY and editor copy routines of their own to RAM.
                let statement =
                    self.location.and_then(|location| self.debugger.program().basic().find_statement(location));
                let may_be_firmware =
                    !self.is_running || statement.is_some_and(|statement| statement.keyword == "PLAY");
                if !may_be_firmware || self.poked_addresses.contains(&pc) {
                    self.record(Violation::ExecutesRam, format!("runs machine code at {pc}"));
                }
            }
            TraceEvent::Trap if (self.rules.is_reading_file)(machine) && machine.cycle() <= self.file_deadline => {
                self.may_be_replaced = true;
                if self.category != Category::Plus {
                    self.record(Violation::ReadsFile, "loads a file".to_owned());
                }
            }
            TraceEvent::Trap => {
                if let Some(IoEffect::Output(ProgramOutput::Poke { address, value })) =
                    interpreter.detect_effect(machine)
                {
                    self.poked_addresses.insert(address);
                    let offset = address.wrapping_sub(interpreter.program_start(machine));
                    if usize::from(offset) < self.original_lines.len() && machine.peek(address) != value {
                        self.record(Violation::PokesProgram, format!("changes its own lines by a POKE to {address}"));
                    }
                }
            }
        }
    }

    /// The stored lines in memory, without the arguments that FN writes into them.
    fn read_lines(&self, machine: &dyn Machine) -> Vec<u8> {
        let length = self.listing.lines.last().map_or(0, |line| line.range.end);
        let mut bytes = machine.peek_bytes(self.debugger.history().interpreter().program_start(machine), length);
        for token in self.listing.tokens() {
            if token.kind == TokenKind::ParameterSlot {
                bytes[token.range.clone()].fill(0);
            }
        }
        bytes
    }

    fn record(&mut self, violation: Violation, action: String) {
        self.violations.entry(violation).or_insert_with(|| {
            let line = self.location.map_or(String::new(), |location| format!("line {}: ", location.line));
            format!("{line}when played, the program {action}, which an entry in {} may not do", self.category.title())
        });
    }
}
