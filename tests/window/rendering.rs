//! Compares what the main panels paint with the text files in `tests/fixtures/panels`.
//!
//! A fixture lists each painted shape with its position, size and colour. To accept a change, run the tests with
//! `TENLINER_UPDATE_FIXTURES=1`, and review the diff.

use std::fmt::Write;
use std::fs;

use egui::{Color32, Rect, Shape};

use super::*;

const LISTING: &str = "# tenliner: spectrum48 pur-80\n\
    1 FOR i=0 TO 7: READ b: POKE USR \"a\"+i,b: NEXT i: LET n$=\"hero\"\n\
    2 PRINT AT 3,4;\"\\a\";n$: LET x=i*5: PRINT AT 0,x;\"!\": GO TO 9\n\
    3 DATA 24,60,126,219,255,36,90,129\n";
const SOURCE: &str =
    "// tenliner: c64 256\nBasicUpstart2(start)\nstart: ldx #0\nloop: inx\n stx $d020\n bne loop\n rts\n";

/// A point inside each region of the default layout.
const DOCUMENT_REGION: Pos2 = Pos2::new(300.0, 200.0);
const BELOW_DOCUMENT_REGION: Pos2 = Pos2::new(300.0, 650.0);
const GAME_REGION: Pos2 = Pos2::new(950.0, 200.0);
const BELOW_GAME_REGION: Pos2 = Pos2::new(950.0, 670.0);

/// When fixtures are updated, a panel is recorded after it has been unchanged for this many frames.
const STABLE_FRAME_COUNT: usize = 40;

fn format_rect(rect: Rect) -> String {
    format!("{:.0},{:.0} {:.0}x{:.0}", rect.left(), rect.top(), rect.width(), rect.height())
}

fn format_shape(shape: &Shape, output: &mut String) {
    let bounds = format_rect(shape.visual_bounding_rect());
    let line = match shape {
        Shape::Noop => return,
        Shape::Vec(shapes) => {
            for shape in shapes {
                format_shape(shape, output);
            }
            return;
        }
        Shape::Rect(rect) if rect.fill == Color32::TRANSPARENT && rect.stroke.is_empty() => return,
        Shape::Rect(rect) => format!("rect {bounds} {} {}", rect.fill.to_hex(), rect.stroke.color.to_hex()),
        Shape::Circle(circle) if circle.fill == Color32::TRANSPARENT && circle.stroke.is_empty() => return,
        Shape::Circle(circle) => format!("circle {bounds} {}", circle.fill.to_hex()),
        Shape::LineSegment { stroke, .. } => format!("line {bounds} {}", stroke.color.to_hex()),
        Shape::Mesh(mesh) => format!("mesh {bounds} {} vertices", mesh.vertices.len()),
        Shape::Text(text) => {
            let section_colour = text.galley.job.sections.first().map(|section| section.format.color);
            let colour = section_colour.filter(|&colour| colour != Color32::PLACEHOLDER).unwrap_or(text.fallback_color);
            format!("text {:.0},{:.0} {} {:?}", text.pos.x, text.pos.y, colour.to_hex(), text.galley.text())
        }
        _ => format!("path {bounds}"),
    };
    writeln!(output, "{line}").unwrap();
}

impl UiHarness {
    /// Opens a program and replays `script`, which always starts from the same machine state.
    fn with_script(name: &str, text: &str, script: &str) -> UiHarness {
        let mut ui = UiHarness::with_file(name, text);
        ui.run_action("Dark theme");
        ui.harness.state_mut().workspace.set_builtin_firmware(true);
        fs::write(ui.root_directory.join("input.play"), script).unwrap();
        ui.open_file("input.play");
        ui.wait_until("the end of the script", |ui| ui.snapshot().stop_status.is_some());
        ui
    }

    /// Lists the shapes of the panel that contains `point`.
    fn format_panel(&self, point: Pos2) -> String {
        let shapes = &self.harness.output().shapes;
        let clip_rects = shapes.iter().map(|clipped| clipped.clip_rect);
        // Wider clip rectangles belong to the window or the whole dock.
        let max_width = self.harness.ctx.content_rect().width() * 0.8;
        let candidates = clip_rects.filter(|rect| rect.contains(point) && rect.width() < max_width);
        let panel_rect = candidates.max_by(|first, second| first.area().total_cmp(&second.area())).unwrap();
        let mut output = String::new();
        for clipped in shapes.iter().filter(|clipped| panel_rect.expand(4.0).contains_rect(clipped.clip_rect)) {
            format_shape(&clipped.shape, &mut output);
        }
        output
    }

    /// Panels fill in as their queries finish, so this waits until the panel at `point` matches the fixture `name`.
    #[track_caller]
    fn wait_for_fixture(&mut self, name: &str, point: Pos2) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/panels").join(name).with_extension("txt");
        if std::env::var_os("TENLINER_UPDATE_FIXTURES").is_some() {
            fs::write(&path, self.format_stable_panel(point)).unwrap();
        }
        let expected = fs::read_to_string(path).unwrap();
        let start = Instant::now();
        loop {
            let actual = self.format_panel(point);
            if actual == expected {
                return;
            }
            let diff = || similar::TextDiff::from_lines(&expected, &actual).unified_diff().to_string();
            assert!(start.elapsed() < WAIT_TIMEOUT, "the panel differs from the fixture {name}:\n{}", diff());
            std::thread::sleep(POLL_INTERVAL);
            self.harness.step();
        }
    }

    fn format_stable_panel(&mut self, point: Pos2) -> String {
        loop {
            let before = self.format_panel(point);
            for _ in 0..STABLE_FRAME_COUNT {
                std::thread::sleep(POLL_INTERVAL);
                self.harness.step();
            }
            if self.format_panel(point) == before {
                return before;
            }
        }
    }
}

#[test]
fn the_panels_of_a_failed_listing_match_their_fixtures() {
    let mut ui = UiHarness::with_script("game.bas", LISTING, "continue 100\n");
    ui.wait_for_fixture("editor-basic", DOCUMENT_REGION);
    ui.wait_for_fixture("game", GAME_REGION);
    for (title, point) in [
        ("Variables", BELOW_GAME_REGION),
        ("Explain", BELOW_DOCUMENT_REGION),
        ("Problems", BELOW_DOCUMENT_REGION),
        ("Profile", BELOW_DOCUMENT_REGION),
        ("Graphics", BELOW_DOCUMENT_REGION),
    ] {
        ui.run_action(&format!("Show {title}"));
        ui.wait_for_fixture(&title.to_lowercase(), point);
    }
}

#[test]
fn the_panels_of_an_assembly_program_match_their_fixtures() {
    let mut ui = UiHarness::with_script("game.asm", SOURCE, "break loop\ncontinue 10\n");
    ui.wait_for_fixture("editor-assembly", DOCUMENT_REGION);
    for title in ["CPU", "Memory"] {
        ui.run_action(&format!("Show {title}"));
        ui.wait_for_fixture(&title.to_lowercase(), BELOW_GAME_REGION);
    }
    // The script's own breakpoint has ended with it.
    ui.run_console_line("break loop");
    ui.run_action("Show Breakpoints");
    ui.wait_for_fixture("breakpoints", BELOW_DOCUMENT_REGION);
}
