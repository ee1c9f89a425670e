//! How a Spectrum program sees the keyboard and the joystick.

use super::hardware::KEYBOARD;
use super::system_variables::{FLAGS, FRAMES, KSTATE, LAST_K};
use crate::machine::{ArrowKeyMapping, InputSpec, Joystick, PolledValue};

#[expect(clippy::single_range_in_vec_init, reason = "the field is a list of ranges")]
pub static INPUT: InputSpec = InputSpec {
    keyboard: &KEYBOARD,
    joysticks: &[Joystick::Auto],
    joystick_name: "Kempston",
    arrow_key_mappings: &[
        ArrowKeyMapping::Cursor,
        ArrowKeyMapping::Digits,
        ArrowKeyMapping::Qaop,
        ArrowKeyMapping::Wasd,
        ArrowKeyMapping::Joystick,
    ],
    control_keys: &[(8, "left"), (9, "right"), (10, "down"), (11, "up"), (13, "enter")],
    has_unshifted_capitals: false,
    buffers_key_presses: false,
    player_input_addresses: &[KSTATE..=FLAGS],
    classify_address,
    classify_port,
};

/// [`Joystick::Auto`] is the first joystick.
pub static INPUT_2068: InputSpec = InputSpec {
    joysticks: &[Joystick::Auto, Joystick::Port2],
    joystick_name: "Joystick 1",
    // Port $F6 has the joysticks.
    classify_port: |port| PolledValue::ActiveLowLines { idle_value: if port as u8 == 0xFE { 0x5F } else { 0xFF } },
    ..INPUT
};

fn classify_address(address: u16) -> PolledValue {
    match address {
        FRAMES => PolledValue::ClockLow,
        _ if (FRAMES + 1..FRAMES + 3).contains(&address) => PolledValue::ClockHigh,
        // The second half of KSTATE starts with the key that is down.
        _ if address == KSTATE + 4 || address == LAST_K => PolledValue::Character,
        _ => PolledValue::Arbitrary,
    }
}

/// The ULA answers every even port. Any other port is taken for the Kempston interface.
fn classify_port(port: u16) -> PolledValue {
    if port & 1 == 0 { PolledValue::ActiveLowLines { idle_value: 0xBF } } else { PolledValue::ActiveHighLines }
}
