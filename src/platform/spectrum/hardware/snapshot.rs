//! Conversion between a machine and a [`Snapshot`].

use super::paging::{PagingPorts, bank_offset};
use super::{BANK_SIZE, Spectrum, SpectrumDeviceState};
use crate::common::Model;
use crate::cpu::z80::RegisterPair;
use crate::formats::snapshot::{Snapshot, SnapshotRegisters};
use crate::machine::Machine;

const ALTERNATES: [RegisterPair; 4] = [RegisterPair::AF2, RegisterPair::BC2, RegisterPair::DE2, RegisterPair::HL2];

impl Spectrum {
    pub fn from_snapshot(snapshot: &Snapshot) -> Spectrum {
        Spectrum::from_snapshot_as(snapshot, snapshot.machine.into())
    }

    /// `model` must have the RAM banks of the snapshot's machine.
    pub fn from_snapshot_as(snapshot: &Snapshot, model: Model) -> Spectrum {
        let mut machine = Spectrum::new(model);
        for &bank in snapshot.banks() {
            machine.memory[bank_offset(bank)..][..BANK_SIZE].copy_from_slice(snapshot.bank(bank));
        }
        let SpectrumDeviceState { cpu, ports, now, .. } = &mut machine.state;
        let SnapshotRegisters { af, bc, de, hl, ix, iy, alternate, .. } = snapshot.registers;
        let pairs = [
            (RegisterPair::AF, af),
            (RegisterPair::BC, bc),
            (RegisterPair::DE, de),
            (RegisterPair::HL, hl),
            (RegisterPair::IX, ix),
            (RegisterPair::IY, iy),
        ];
        for (pair, value) in pairs.into_iter().chain(ALTERNATES.into_iter().zip(alternate)) {
            cpu.set_pair(pair, value);
        }
        let saved = &snapshot.registers;
        cpu.pc = saved.pc;
        cpu.sp = saved.sp;
        cpu.wz = saved.memptr;
        cpu.i = saved.i;
        cpu.r = saved.r;
        cpu.iff1 = saved.iff1;
        cpu.iff2 = saved.iff2;
        cpu.im = saved.interrupt_mode;
        cpu.interrupt_deferred = saved.after_ei;
        ports.fe = snapshot.border & 7;
        ports.ay_selected = snapshot.ay_selected & 15;
        ports.ay = snapshot.ay_registers;
        let Snapshot { port_7ffd, port_1ffd, port_f4, port_ff, .. } = *snapshot;
        ports.set_paging(PagingPorts { port_7ffd, port_1ffd, port_f4, port_ff });
        *now = snapshot.frame_cycle % ports.timing().frame_cycles;
        machine
    }

    pub fn to_snapshot(&self) -> Snapshot {
        let SpectrumDeviceState { cpu, ports, now, .. } = &self.state;
        let mut snapshot = Snapshot {
            registers: SnapshotRegisters {
                af: cpu.pair(RegisterPair::AF),
                bc: cpu.pair(RegisterPair::BC),
                de: cpu.pair(RegisterPair::DE),
                hl: cpu.pair(RegisterPair::HL),
                alternate: ALTERNATES.map(|pair| cpu.pair(pair)),
                ix: cpu.pair(RegisterPair::IX),
                iy: cpu.pair(RegisterPair::IY),
                sp: cpu.sp,
                pc: self.pc(),
                i: cpu.i,
                r: cpu.r,
                iff1: cpu.iff1,
                iff2: cpu.iff2,
                interrupt_mode: cpu.im,
                memptr: cpu.wz,
                halted: cpu.halted,
                after_ei: cpu.interrupt_deferred,
            },
            frame_cycle: *now,
            border: ports.fe & 7,
            port_7ffd: ports.paging.port_7ffd,
            port_1ffd: ports.paging.port_1ffd,
            port_f4: ports.paging.port_f4,
            port_ff: ports.paging.port_ff,
            ay_selected: ports.ay_selected,
            ay_registers: ports.ay,
            ..Snapshot::new(ports.config.snapshot_machine)
        };
        for &bank in snapshot.banks() {
            snapshot.bank_mut(bank).copy_from_slice(&self.memory[bank_offset(bank)..][..BANK_SIZE]);
        }
        snapshot
    }
}
