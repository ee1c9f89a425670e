//! The test script of an assembly program. Its times are counts of *polls*: executions of an instruction that reads the
//! keys or a joystick, or that calls the ROM, which may do so. A poll is named by a label, so it survives an edit.

use std::collections::BTreeMap;

use super::Expectation;
use crate::cpu::FlowKind;
use crate::debug::history::History;
use crate::debug::{CodeLocation, DebugError};
use crate::machine::{Cycle, InputState};

/// How far the game is run on to find the poll after its last expectation.
const LOOKAHEAD_FRAMES: u64 = 100;

/// A location of the script, and the cycles at which execution has arrived there.
struct PollSite {
    name: String,
    cycles: Vec<Cycle>,
}

/// Returns a script that checks each expectation at the poll after it, and one that does so at the poll before it.
/// Input changes at the next poll. A script is omitted if one of its polls does not exist.
pub(super) fn format_poll_scripts(history: &History, expectations: &[Expectation]) -> Result<Vec<String>, DebugError> {
    let (sites, header) = (find_poll_sites(history), history.format_script_header()?);
    let format_script = |checks_early: bool| {
        let mut events = Vec::new();
        for expectation in expectations {
            let poll = find_poll(&sites, expectation.cycle, checks_early)?;
            events.push((poll, vec![expectation.line.clone()]));
        }
        let mut held = InputState::NONE;
        for &(cycle, input) in &history.timeline.inputs[..history.cursor.input_position.applied_input_count] {
            events.extend(find_poll(&sites, cycle, false).map(|poll| (poll, history.format_input_change(held, input))));
            held = input;
        }
        events.sort_by_key(|&(poll, _)| poll);

        let (mut lines, mut reached_cycle) = (header.clone(), history.timeline.start());
        for ((cycle, site_index), commands) in events {
            let PollSite { name, cycles } = &sites[site_index];
            let count_until = |end: Cycle| cycles.partition_point(|&hit| hit <= end);
            match count_until(cycle) - count_until(reached_cycle) {
                0 => {}
                1 => lines.push(format!("until {name}")),
                hit_count => lines.push(format!("until {name} hit {hit_count}")),
            }
            reached_cycle = cycle;
            lines.extend(commands);
        }
        Some(lines.join("\n") + "\n")
    };
    Ok([false, true].into_iter().filter_map(format_script).collect())
}

/// Returns the cycle and the site index of the first poll from `cycle` on, or of the last one before it.
fn find_poll(sites: &[PollSite], cycle: Cycle, is_backwards: bool) -> Option<(Cycle, usize)> {
    let polls = sites.iter().enumerate().filter_map(|(site_index, site)| {
        let index = site.cycles.partition_point(|&hit| hit < cycle).checked_sub(is_backwards.into())?;
        Some((*site.cycles.get(index)?, site_index))
    });
    if is_backwards { polls.max() } else { polls.min() }
}

/// A site is the label before a poll if both run equally often, since an edit can change the distance between them.
fn find_poll_sites(history: &History) -> Vec<PollSite> {
    let (machine, debug_info) = (history.machine(), history.program.debug_info());
    let input_addresses = history.model().spec().input.player_input_addresses;
    let find_poll_and_label = |location: CodeLocation| {
        let CodeLocation::Instruction(address) = location else { return None };
        let instruction = machine.disassemble(address);
        let target = instruction.target?;
        let is_poll = match instruction.flow {
            FlowKind::Sequential => input_addresses.iter().any(|range| range.contains(&target)),
            FlowKind::Call => !debug_info.is_loaded(target),
            _ => false,
        };
        let name = is_poll.then(|| debug_info.format_symbolic_address(address))??;
        Some((address, debug_info.find_symbol_address(name.split('+').next()?)?))
    };
    let polls: Vec<(u16, u16)> = debug_info.list_code_locations().into_iter().filter_map(find_poll_and_label).collect();

    let mut hits: BTreeMap<u16, Vec<Cycle>> =
        polls.iter().flat_map(|&(poll, label)| [(poll, Vec::new()), (label, Vec::new())]).collect();
    let mut extended = history.clone();
    extended.truncate();
    extended.run_to(history.cycle_after_frames(LOOKAHEAD_FRAMES));
    extended.replay_with_traps(hits.keys().copied().collect::<Vec<_>>(), |machine, _| {
        hits.entry(machine.pc()).and_modify(|cycles| cycles.push(machine.cycle()));
    });

    // The history can start at a label, or end between a label and its poll.
    let select_address = |&(poll, label): &(u16, u16)| {
        let is_in_step = hits[&poll].len() > 1 && hits[&poll].len().abs_diff(hits[&label].len()) <= 1;
        if is_in_step { label } else { poll }
    };
    let addresses: std::collections::BTreeSet<u16> = polls.iter().map(select_address).collect();
    let create_site = |address: u16| {
        Some(PollSite { name: debug_info.format_symbolic_address(address)?, cycles: hits.remove(&address)? })
    };
    addresses.into_iter().filter_map(create_site).collect()
}
