//! Observes and replaces what a program reads, and observes its output.

use super::KEY_WAITING;
use crate::basic::interpreter::{InputSource, IoEffect, ProgramOutput, read_register};
use crate::machine::Machine;
use crate::platform::spectrum::rom_layout::{EffectAddresses, RomLayout};
use crate::platform::spectrum::system_variables::{FLAGS, FRAMES, KSTATE, LAST_K};

/// The AY's address port on the 2068. Its data port is the next.
const TIMEX_AY_PORT: u16 = 0xF5;

fn get_addresses(machine: &dyn Machine) -> &'static EffectAddresses {
    &RomLayout::of(machine.model()).effects
}

pub fn list_traps(at: &EffectAddresses) -> Vec<u16> {
    let inputs = [
        at.inkey,
        at.inkey_done,
        at.key_test,
        at.key_taken,
        at.pause_wait,
        at.pause_end,
        at.in_done,
        at.peek_done,
        at.seed_from_clock,
    ];
    let outputs = [at.print, at.poke, at.out, at.beep, at.plot, at.border, at.clear_screen];
    inputs.into_iter().chain(outputs).chain(at.stick_done).chain(at.sound.into_iter().flatten()).collect()
}

/// Returns the source of the value that IN, STICK or PEEK has just read, if that source is volatile.
fn find_polled_source(machine: &dyn Machine) -> Option<InputSource> {
    let (at, address) = (get_addresses(machine), read_register(machine, "bc"));
    let is_volatile =
        (KSTATE..=LAST_K).contains(&address) || (FRAMES..FRAMES + 3).contains(&address) || address == FLAGS;
    match machine.pc() {
        pc if pc == at.in_done || Some(pc) == at.stick_done => Some(InputSource::Port(address)),
        pc if pc == at.peek_done && is_volatile => Some(InputSource::Memory(address)),
        _ => None,
    }
}

pub fn detect_effect(machine: &dyn Machine) -> Option<IoEffect> {
    let [a, bc, de, hl] = ["a", "bc", "de", "hl"].map(|name| read_register(machine, name));
    let (at, value) = (get_addresses(machine), a as u8);
    Some(match machine.pc() {
        pc if pc == at.inkey_done => {
            IoEffect::Read(InputSource::Key, if bc as u8 == 0 { 0 } else { machine.peek(de).into() })
        }
        pc if pc == at.key_taken => IoEffect::Read(InputSource::Typed, machine.peek(LAST_K).into()),
        pc if pc == at.seed_from_clock => IoEffect::Read(InputSource::Seed, machine.peek_word(FRAMES).into()),
        pc if pc == at.pause_end => IoEffect::Read(InputSource::Pause, 0),
        pc if pc == at.print => IoEffect::Output(ProgramOutput::Print(value)),
        pc if pc == at.poke => IoEffect::Output(ProgramOutput::Poke { address: bc, value }),
        pc if pc == at.out => IoEffect::Output(ProgramOutput::Out { port: bc, value }),
        pc if let Some(index) = at.sound.iter().flatten().position(|&address| address == pc) => {
            IoEffect::Output(ProgramOutput::Out { port: TIMEX_AY_PORT + index as u16, value })
        }
        pc if pc == at.beep => IoEffect::Output(ProgramOutput::Beep { period: hl, cycles: de }),
        pc if pc == at.plot => IoEffect::Output(ProgramOutput::Plot { x: bc as u8, y: (bc >> 8) as u8 }),
        pc if pc == at.border => IoEffect::Output(ProgramOutput::Border(value)),
        pc if pc == at.clear_screen => IoEffect::Output(ProgramOutput::Clear),
        _ => IoEffect::Read(find_polled_source(machine)?, a.into()),
    })
}

pub fn find_pending_input(machine: &dyn Machine) -> Option<InputSource> {
    let at = get_addresses(machine);
    match machine.pc() {
        pc if pc == at.inkey => Some(InputSource::Key),
        pc if pc == at.seed_from_clock => Some(InputSource::Seed),
        pc if pc == at.key_test => Some(InputSource::Typed),
        pc if pc == at.pause_wait => Some(InputSource::Pause),
        _ => find_polled_source(machine),
    }
}

pub fn inject_input(machine: &mut dyn Machine, value: u32) {
    let (at, current_pc, value) = (get_addresses(machine), machine.pc(), value as u16);
    let mut resume_with = |name: &str, pc: u16| {
        machine.set_register(name, value);
        machine.set_register("pc", pc);
    };
    match current_pc {
        pc if pc == at.inkey && value == 0 => resume_with("c", at.inkey_done),
        pc if pc == at.inkey => resume_with("a", at.inkey_found),
        pc if pc == at.pause_wait => resume_with("bc", at.pause_end),
        pc if pc == at.seed_from_clock => machine.poke_word(FRAMES, value),
        pc if pc == at.key_test => {
            machine.poke(LAST_K, value as u8);
            machine.poke(FLAGS, machine.peek(FLAGS) | KEY_WAITING);
        }
        _ => resume_with("a", current_pc),
    }
}
