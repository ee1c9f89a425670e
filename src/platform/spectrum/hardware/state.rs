//! The Spectrum's devices in a save state.

use serde::{Deserialize, Serialize};

use super::disk_controller::DiskController;
use super::paging::PagingPorts;
use super::ports::Ports;
use super::tape_deck::TapeDeck;
use super::{Spectrum, SpectrumDeviceState};
use crate::cpu::z80::{TStates, Z80};
use crate::formats::Result;
use crate::machine::Cycle;
use crate::machine::state::{MAX_STORED_CYCLE, decode_json, encode_json, ensure_in_range, is_default};

/// Omits what the model and the paging determine, and the devices that a 128K lacks while they are in their initial state.
#[derive(Serialize, Deserialize)]
struct StoredDevices {
    cpu: Z80,
    frame: u64,
    frame_cycle: TStates,
    port_fe: u8,
    port_7ffd: u8,
    ay_selected: u8,
    ay_registers: [u8; 16],
    keys: u64,
    kempston: u8,
    tape: TapeDeck,
    #[serde(default, skip_serializing_if = "is_default")]
    port_1ffd: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    port_f4: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    port_ff: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    timex_joysticks: [u8; 2],
    #[serde(default, skip_serializing_if = "Option::is_none")]
    disk_controller: Option<DiskController>,
}

impl Spectrum {
    pub(super) fn encode_stored_devices(&self) -> Vec<u8> {
        let SpectrumDeviceState { cpu, ports, frame, now } = self.state.clone();
        let Ports {
            fe,
            paging,
            ay_selected,
            ay,
            keys,
            kempston,
            timex_joysticks,
            tape,
            disk_controller,
            config: _,
            map: _,
        } = ports;
        let PagingPorts { port_7ffd, port_1ffd, port_f4, port_ff } = paging;
        encode_json(&StoredDevices {
            cpu,
            frame,
            frame_cycle: now,
            port_fe: fe,
            port_7ffd,
            ay_selected,
            ay_registers: ay,
            keys,
            kempston,
            tape,
            port_1ffd,
            port_f4,
            port_ff,
            timex_joysticks,
            disk_controller,
        })
    }

    pub(super) fn decode_stored_devices(&mut self, json: &[u8]) -> Result<()> {
        let stored: StoredDevices = decode_json(json)?;
        let StoredDevices { cpu, frame, frame_cycle, port_7ffd, port_1ffd, port_f4, port_ff, .. } = stored;
        let (config, paging) = (self.state.ports.config, PagingPorts { port_7ffd, port_1ffd, port_f4, port_ff });
        let mut ports = Ports {
            fe: stored.port_fe,
            ay_selected: stored.ay_selected,
            ay: stored.ay_registers,
            keys: stored.keys,
            kempston: stored.kempston,
            timex_joysticks: stored.timex_joysticks,
            tape: stored.tape,
            disk_controller: stored.disk_controller,
            ..Ports::new(config)
        };
        ports.set_paging(paging);
        let frame_length = ports.timing().frame_cycles;
        ensure_in_range(frame <= MAX_STORED_CYCLE / Cycle::from(frame_length), "the frame number")?;
        ensure_in_range(frame_cycle < frame_length, "the cycle in the frame")?;
        ensure_in_range(cpu.im <= 2, "the interrupt mode")?;
        ensure_in_range(usize::from(ports.ay_selected) < ports.ay.len(), "the selected AY register")?;
        ensure_in_range(ports.paging == paging, "a paging port")?;
        ensure_in_range(ports.disk_controller.is_some() == config.has_disk_drive, "the number of disk drives")?;
        ports.disk_controller.iter().try_for_each(DiskController::validate)?;
        ports.tape.validate()?;
        self.state = SpectrumDeviceState { cpu, ports, frame, now: frame_cycle };
        Ok(())
    }
}
