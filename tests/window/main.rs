//! Tests that drive the real widgets through accessibility labels and input events.
#![cfg(feature = "window")]

mod contest;
mod debugging;
mod drawing;
mod editing;
mod failures;
mod playing;
mod projects;
mod rendering;
mod resuming;
mod safety;
mod screens;
mod sound;
mod stored_state;
mod structured;
mod views;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use tenliner::app::App;
use tenliner::app::commands::FileCommand;
use tenliner::workspace::AppDirectories;
use tenliner::workspace::emulator::EmulatorSnapshot;

/// Makes a broken test fail instead of hanging. No test depends on this value.
const WAIT_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(2);
const CTRL: Modifiers = Modifiers::COMMAND;

struct UiHarness {
    harness: Harness<'static, App>,
    root_directory: PathBuf,
    _temporary_directory: Option<tempfile::TempDir>,
}

impl UiHarness {
    fn new() -> UiHarness {
        let temporary = tempfile::tempdir().unwrap();
        let mut ui = UiHarness::in_directory(temporary.path());
        ui._temporary_directory = Some(temporary);
        ui
    }

    /// Starts a window that stores its settings and recovery records under `root_directory`.
    fn in_directory(root_directory: &Path) -> UiHarness {
        let builder = Harness::builder().with_size([1280.0, 720.0]).with_accessibility_check(false).with_step_dt(0.1);
        let window = builder.build_eframe(|creation| {
            let mut app =
                App::new(&creation.egui_ctx, Some(AppDirectories::from_root(&root_directory.join("tenliner"))));
            app.restore_session(None);
            app.offer_recovery();
            app
        });
        UiHarness { harness: window, root_directory: root_directory.to_owned(), _temporary_directory: None }
    }

    fn with_file(name: &str, content: impl AsRef<[u8]>) -> UiHarness {
        let mut ui = UiHarness::new();
        std::fs::write(ui.root_directory.join(name), content).unwrap();
        ui.open_file(name);
        ui
    }

    /// Opens a listing from the `shared` directory beside the checkout.
    fn with_shared(name: &str) -> UiHarness {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/listings").join(name);
        UiHarness::with_file(name, std::fs::read(path).unwrap())
    }

    fn open_file(&mut self, name: &str) {
        let path = self.root_directory.join(name);
        self.harness.state_mut().queue_command(FileCommand::open(&path));
        self.wait_until_idle();
    }

    fn app(&self) -> &App {
        self.harness.state()
    }

    fn text(&self) -> &str {
        self.app().workspace.active().unwrap().buffer.text()
    }

    fn read_file(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.root_directory.join(name)).unwrap()
    }

    fn snapshot(&self) -> &EmulatorSnapshot {
        &self.app().workspace.emulator.as_ref().unwrap().snapshot
    }

    #[track_caller]
    fn wait_until(&mut self, description: &str, condition: impl Fn(&UiHarness) -> bool) {
        let start = Instant::now();
        self.harness.step();
        while !condition(self) {
            assert!(
                start.elapsed() < WAIT_TIMEOUT,
                "timed out waiting for {description}; the labels are {:?}",
                self.list_labels()
            );
            std::thread::sleep(POLL_INTERVAL);
            self.harness.step();
        }
    }

    /// Runs frames until the queued commands have finished and every document is analysed.
    fn wait_until_idle(&mut self) {
        // A finished task can move the focus or open a dialog, which takes effect over the next frames.
        for _ in 0..2 {
            self.harness.run_steps(2);
            self.wait_until("queued commands and analysis", |ui| ui.app().is_idle());
        }
    }

    fn list_labels(&self) -> Vec<String> {
        self.harness.query_all_by(|_| true).filter_map(|node| node.accesskit_node().label().or(node.value())).collect()
    }

    fn has_label(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    #[track_caller]
    fn wait_for_label(&mut self, text: &str) {
        self.wait_until(text, |ui| ui.has_label(text));
    }

    /// Clicks the topmost widget with the label `name`.
    #[track_caller]
    fn click(&mut self, name: &str) {
        self.wait_until(name, |ui| ui.harness.query_all_by_label(name).next().is_some());
        self.harness.get_all_by_label(name).last().unwrap().click();
        self.wait_until_idle();
    }

    #[track_caller]
    fn click_containing(&mut self, text: &str) {
        self.wait_for_label(text);
        self.harness.get_all_by_label_contains(text).next().unwrap().click();
        self.wait_until_idle();
    }

    fn click_at(&mut self, pos: Pos2) {
        self.harness.hover_at(pos);
        for pressed in [true, false] {
            self.harness.event(Event::PointerButton {
                pos,
                button: PointerButton::Primary,
                pressed,
                modifiers: Modifiers::NONE,
            });
        }
        self.wait_until_idle();
    }

    #[track_caller]
    fn wait_for_screen_text(&mut self, text: &str) {
        self.wait_until(text, |ui| ui.snapshot().machine.read_screen_text().concat().contains(text));
    }

    /// Presses a key that starts a step, and waits until execution pauses again.
    #[track_caller]
    fn step_with_key(&mut self, key: Key) {
        let before = self.app().workspace.emulator.as_ref().map(|game| game.snapshot.sequence_number);
        self.press_key(key);
        self.wait_until("the step", |ui| Some(ui.snapshot().sequence_number) != before && !ui.snapshot().is_playing);
    }

    fn press_key(&mut self, key: Key) {
        self.press_shortcut(Modifiers::NONE, key);
    }

    fn press_shortcut(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.wait_until_idle();
    }

    fn type_text(&mut self, text: &str) {
        for piece in text.split_inclusive('\n') {
            self.harness.event(Event::Text(piece.trim_end_matches('\n').to_owned()));
            if piece.ends_with('\n') {
                self.harness.key_press(Key::Enter);
            }
            self.wait_until_idle();
        }
    }

    /// Runs the action `title` through the command palette.
    fn run_action(&mut self, title: &str) {
        self.press_key(Key::F1);
        self.type_text(&format!("{title}\n"));
    }

    /// Selects the first match of `text` through the find bar.
    fn select_text(&mut self, text: &str) {
        self.press_shortcut(CTRL, Key::F);
        self.type_text(text);
        self.press_key(Key::Escape);
    }
}
