//! Turns presses of host keys and buttons into the input of each emulated frame.

use super::InputState;

/// The ROMs scan the keyboard once per frame, and must sample both the press and the release.
const MIN_PRESS_FRAMES: u32 = 3;
/// The longest that a released key is held for the program to read it. A statement that has read no key for this long
/// is no longer waited for.
const KEY_READ_TIMEOUT_FRAMES: u32 = 50;

/// The host key or button that holds an emulated input down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostInputId {
    /// A physical key, so that the release matches the press even if Shift has changed in between.
    Key(&'static str),
    /// An index into [`super::Joystick::LINES`].
    Gamepad(usize),
    /// A key, a touch or a gamepad button that a web page has numbered.
    Numbered(u32),
    /// A key of the on-screen keyboard, or a pasted character.
    Pointer,
}

struct Press<Reader> {
    held_by: Option<HostInputId>,
    input: InputState,
    frame_count: u32,
    /// The recent readers that have not read the keyboard since this press began.
    pending_readers: Vec<Reader>,
}

/// Queues key presses, and extends short ones until the program has read them. A `Reader` identifies a statement that
/// reads the keyboard.
pub struct InputQueue<Reader> {
    presses: Vec<Press<Reader>>,
    /// Each recent reader, with the number of frames since its last read.
    readers: Vec<(Reader, u32)>,
    /// The inputs released at the end of the previous frame, which must stay released for one frame.
    just_released: InputState,
}

impl<Reader> Default for InputQueue<Reader> {
    fn default() -> Self {
        InputQueue { presses: Vec::new(), readers: Vec::new(), just_released: InputState::NONE }
    }
}

impl<Reader: Copy + PartialEq> InputQueue<Reader> {
    /// A second press of a held key is auto-repeat, and is ignored. egui's `repeat` flag is unusable: it stays set
    /// after a key is pressed as `+` and released as `=`, which happens when Shift is released first.
    pub fn press(&mut self, host_input: HostInputId, input: InputState) {
        if host_input != HostInputId::Pointer && self.presses.iter().any(|press| press.held_by == Some(host_input)) {
            return;
        }
        self.release(host_input);
        let pending_readers = self.readers.iter().map(|&(reader, _)| reader).collect();
        self.presses.push(Press { held_by: Some(host_input), input, frame_count: 0, pending_readers });
    }

    pub fn release(&mut self, host_input: HostInputId) {
        for press in self.presses.iter_mut().filter(|press| press.held_by == Some(host_input)) {
            press.held_by = None;
        }
    }

    /// Releases the input immediately, even if the program has not read it.
    pub fn cancel(&mut self, host_input: HostInputId) {
        self.presses.retain(|press| press.held_by != Some(host_input));
    }

    pub fn release_all(&mut self) {
        self.presses.clear();
    }

    /// Discards the keys that were pressed and released while the emulator was paused.
    pub fn discard_released_presses(&mut self) {
        self.presses.retain(|press| press.held_by.is_some());
    }

    /// Returns the input for the next frame.
    pub fn compute_input(&self) -> InputState {
        combine_inputs(self.presses[..self.count_active_presses()].iter())
    }

    /// New presses wait behind an extended press, because INKEY$ returns nothing while two keys are down.
    fn count_active_presses(&self) -> usize {
        let mut is_behind_extended_press = false;
        let waits = |press: &Press<Reader>| {
            let waits =
                press.frame_count == 0 && (is_behind_extended_press || !(press.input & self.just_released).is_empty());
            is_behind_extended_press |= press.held_by.is_none();
            waits
        };
        self.presses.iter().position(waits).unwrap_or(self.presses.len())
    }

    /// Advances the queue by one frame, in which `readers` read the keyboard.
    pub fn end_frame(&mut self, readers: &[Reader]) {
        self.readers.retain_mut(|(reader, idle)| {
            *idle += 1;
            *idle < KEY_READ_TIMEOUT_FRAMES && !readers.contains(reader)
        });
        self.readers.extend(readers.iter().map(|&reader| (reader, 0)));
        let (active_count, before) = (self.count_active_presses(), self.compute_input());
        for press in &mut self.presses[..active_count] {
            press.frame_count += 1;
            let is_active = |reader: &Reader| self.readers.iter().any(|(active, _)| active == reader);
            press.pending_readers.retain(|reader| !readers.contains(reader) && is_active(reader));
        }
        // With two or more presses queued, release each after `MIN_PRESS_FRAMES` without waiting for a read.
        let timeout = if self.presses.len() > active_count + 1 { 0 } else { KEY_READ_TIMEOUT_FRAMES };
        self.presses.retain(|press| {
            let is_unread = !press.pending_readers.is_empty() && press.frame_count < timeout;
            press.held_by.is_some() || press.frame_count < MIN_PRESS_FRAMES || is_unread
        });
        self.just_released = before & !combine_inputs(self.presses.iter().filter(|press| press.frame_count > 0));
    }
}

fn combine_inputs<'a, Reader: 'a>(presses: impl Iterator<Item = &'a Press<Reader>>) -> InputState {
    presses.fold(InputState::NONE, |all, press| all | press.input)
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: InputState = InputState::bit(0);
    const B: InputState = InputState::bit(1);

    fn tap(queue: &mut InputQueue<u32>, input: InputState) {
        queue.press(HostInputId::Pointer, input);
        queue.release(HostInputId::Pointer);
    }

    #[test]
    fn each_reader_in_a_slow_loop_reads_a_short_press_once() {
        for tapped_at in 40..60 {
            let (mut queue, mut seen_by) = (InputQueue::default(), Vec::new());
            for frame in 0..200 {
                if frame == tapped_at {
                    tap(&mut queue, A);
                }
                let reader = [3, 11].into_iter().find(|&turn| frame % 20 == turn);
                if queue.compute_input() == A {
                    seen_by.extend(reader);
                }
                queue.end_frame(reader.as_slice());
            }
            seen_by.sort();
            assert_eq!(seen_by, [3, 11]);
        }
    }

    #[test]
    fn rapid_presses_are_delivered_in_sequence() {
        let (mut queue, mut visible_span) = (InputQueue::default(), Vec::new());
        for input in [A, A, B] {
            tap(&mut queue, input);
        }
        for _ in 0..20 {
            visible_span.push(queue.compute_input());
            queue.end_frame(&[]);
        }
        visible_span.dedup();
        assert_eq!(visible_span, [A, InputState::NONE, A, B, InputState::NONE]);
    }
}
