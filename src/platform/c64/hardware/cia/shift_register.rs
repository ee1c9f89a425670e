//! A CIA's serial port in output mode. Each underflow of timer A toggles CNT, so a byte takes 16 of them.
//!
//! The delays are those that the `cia-sdr-icr` programs of VICE's test suite measure on real chips.

use serde::{Deserialize, Serialize};

const BYTE_EDGE_COUNT: u8 = 16;

/// A pipeline shifts right in each cycle, and acts on bit 0. This is the bit that arrives after `cycle_count` cycles.
const fn delay(cycle_count: u8) -> u8 {
    1 << cycle_count
}

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct ShiftRegister {
    #[serde(rename = "serial_data")]
    pub data: u8,
    /// Whether `data` waits for the current byte to end.
    #[serde(rename = "is_serial_pending")]
    is_pending: bool,
    /// The number of edges of CNT until the current byte has been sent. CNT is low while it is odd.
    #[serde(rename = "serial_edges")]
    edge_count: u8,
    #[serde(default)]
    serial_pipelines: Pipelines,
    /// Whether a bit is on the wire. If the port is switched to input then, it interrupts when it is switched back.
    #[serde(default)]
    is_serial_bit_open: bool,
    /// The chips with the date code 4485 set `is_serial_bit_open` in other cycles.
    #[serde(skip)]
    pub is_batch_4485: bool,
}

#[derive(Clone, Copy, Debug, Default, Hash, Serialize, Deserialize)]
struct Pipelines {
    /// From a write of the data register to the shift register.
    load: u8,
    interrupt: u8,
    /// These set and clear `is_serial_bit_open`.
    open_bit: u8,
    close_bit: u8,
}

impl ShiftRegister {
    /// Whether the underflows of timer A have an effect.
    pub fn is_sending(&self) -> bool {
        self.edge_count > 0
    }

    /// The last bit leaves the register one edge before the byte ends.
    fn is_empty(&self) -> bool {
        self.edge_count <= 1
    }

    /// Whether the next cycles have an effect without an underflow.
    pub fn has_delayed_events(&self) -> bool {
        let Pipelines { load, interrupt, open_bit, close_bit } = self.serial_pipelines;
        load | interrupt | open_bit | close_bit != 0 || self.is_pending && self.is_empty()
    }

    pub fn write(&mut self, value: u8, is_output: bool) {
        self.data = value;
        self.serial_pipelines.load |= if is_output { delay(2) } else { 0 };
    }

    /// Abandons the current byte.
    pub fn change_direction(&mut self, is_output: bool) {
        let interrupts = is_output && std::mem::take(&mut self.is_serial_bit_open);
        self.serial_pipelines = Pipelines { interrupt: if interrupts { delay(1) } else { 0 }, ..Pipelines::default() };
        (self.is_pending, self.edge_count) = (false, 0);
    }

    /// Runs one cycle, in which timer A `underflows` or not. Returns true if the port interrupts.
    pub fn tick(&mut self, underflows: bool, timer_latch: u16) -> bool {
        let Pipelines { load, interrupt, open_bit, close_bit } = &mut self.serial_pipelines;
        let [loads, interrupts, opens, closes] = [load, interrupt, open_bit, close_bit].map(|pipeline| {
            *pipeline >>= 1;
            *pipeline & 1 != 0
        });
        self.is_serial_bit_open = opens || self.is_serial_bit_open && !closes;
        self.is_pending |= loads;
        if self.is_empty() && std::mem::take(&mut self.is_pending) {
            self.edge_count += BYTE_EDGE_COUNT;
        }
        // With a latch of 0, the timer's output stays high, so only the first edge is made.
        if underflows && self.is_sending() && (timer_latch != 0 || self.edge_count == BYTE_EDGE_COUNT) {
            self.toggle_clock();
        }
        interrupts
    }

    fn toggle_clock(&mut self) {
        self.edge_count -= 1;
        let pipelines = &mut self.serial_pipelines;
        if self.edge_count.is_multiple_of(2) {
            pipelines.close_bit |= delay(4);
        } else if self.edge_count == 1 {
            pipelines.interrupt |= delay(4);
            pipelines.open_bit |= if self.is_batch_4485 { delay(2) } else { delay(3) };
        } else {
            pipelines.open_bit |= delay(1) | delay(3);
            pipelines.close_bit |= if self.is_batch_4485 { 0 } else { delay(2) };
        }
    }
}
