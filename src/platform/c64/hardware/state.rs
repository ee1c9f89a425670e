//! The C64's devices in a save state. Each device checks the invariants that its own code relies on.

use serde::{Deserialize, Serialize};

use super::C64;
use super::board::Devices;
use super::datasette::Datasette;
use super::serial::SerialBus;
use crate::cpu::mos6510::Mos6510;
use crate::formats::Result;
use crate::machine::state::{MAX_STORED_CYCLE, decode_json, encode_json, ensure_in_range};

#[derive(Serialize, Deserialize)]
struct StoredDevices {
    cpu: Mos6510,
    board: Devices,
    serial: SerialBus,
    datasette: Datasette,
}

impl C64 {
    pub(super) fn encode_stored_devices(&self) -> Vec<u8> {
        let C64 { cpu, board, serial, datasette, roms: _ } = self;
        let (board, serial, datasette) = (board.devices.clone(), serial.clone(), datasette.clone());
        encode_json(&StoredDevices { cpu: *cpu, board, serial, datasette })
    }

    pub(super) fn decode_stored_devices(&mut self, json: &[u8]) -> Result<()> {
        let StoredDevices { cpu, mut board, serial, datasette } = decode_json(json)?;
        board.vic.standard = self.standard();
        for cia in &mut board.cias {
            cia.set_standard(self.standard());
        }
        ensure_in_range(board.clock <= MAX_STORED_CYCLE, "the clock")?;
        ensure_in_range(board.colour_ram.iter().all(|&colour| colour < 16), "the colour RAM")?;
        board.vic.validate(board.clock)?;
        board.sid.validate(board.clock)?;
        for cia in &board.cias {
            cia.validate(board.clock)?;
        }
        serial.drive.validate()?;
        self.cpu = cpu;
        self.board.devices = board;
        self.serial = serial;
        self.datasette = datasette;
        self.board.rebuild_derived_state();
        Ok(())
    }
}
