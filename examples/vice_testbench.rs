//! Runs VICE's test programs and scores them beside x64sc's published results. See `docs/accuracy-c64.md`.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use tenliner::formats::media;
use tenliner::machine::{FrameBuffer, Machine};
use tenliner::platform::c64::hardware::{C64, Roms, VideoStandard};

const GROUPS: [&str; 6] = ["general/Lorenz-2.15", "CPU", "interrupts", "CIA", "VICII", "SID"];
const X64SC_RESULTS_PATH: &str = "results/x64sc-r45384-result.txt";
/// Options that require hardware other than a C64 with the 6569 or 6567R8, the 6526 and the 6581.
const UNSUPPORTED_OPTIONS: [&str; 5] = ["vicii-ntscold", "vicii-drean", "vicii-new", "cia-new", "sid-new"];
const LINE_CYCLES: u64 = 63;

#[derive(Parser)]
struct Args {
    /// A checkout of VICE's test programs
    test_directory: PathBuf,
    /// A directory with Commodore's ROMs
    rom_directory: PathBuf,
    /// Run only the programs whose paths contain one of these
    filters: Vec<String>,
    /// Save the last frame of each failed test in this directory
    #[arg(long = "pictures", value_name = "PICTURES")]
    screenshot_directory: Option<PathBuf>,
}

struct TestCase<'a> {
    directory: &'a str,
    program: &'a str,
    compares_screenshot: bool,
    cycles: u64,
    options: Vec<&'a str>,
}

impl<'a> TestCase<'a> {
    /// Returns `None` for comments, interactive tests and tests for other hardware.
    fn parse(line: &'a str) -> Option<TestCase<'a>> {
        let fields: Vec<&str> = line.trim().split(',').collect();
        let [directory, program, kind @ ("exitcode" | "screenshot"), cycles, ref options @ ..] = fields[..] else {
            return None;
        };
        let is_unsupported =
            options.iter().any(|option| UNSUPPORTED_OPTIONS.contains(option) || option.starts_with("mount"));
        let test_case = TestCase {
            directory,
            program,
            compares_screenshot: kind == "screenshot",
            cycles: cycles.parse().ok()?,
            options: options.to_vec(),
        };
        (!is_unsupported && !directory.starts_with('#')).then_some(test_case)
    }

    fn standard(&self) -> VideoStandard {
        if self.options.contains(&"vicii-ntsc") { VideoStandard::Ntsc } else { VideoStandard::Pal }
    }

    fn find_group(&self) -> Option<&'static str> {
        let group = GROUPS.into_iter().find(|group| self.directory.starts_with(&format!("../{group}/")))?;
        Some(if self.directory.contains("shiftregister") { "CIA shift register" } else { group })
    }

    fn expected_status(&self) -> &str {
        self.options.iter().find_map(|option| option.strip_prefix("expect:")).unwrap_or("ok")
    }
}

/// Returns the status, in the testbench's spelling, and the last frame.
fn run_test_case(test_case: &TestCase, directory: &Path, booted_machine: &C64) -> Result<(&'static str, FrameBuffer)> {
    let mut c64 = booted_machine.clone();
    if test_case.options.contains(&"comment:CIA timestamp 4485 only") {
        c64.select_cia_batch_4485();
    }
    c64.autostart(
        &fs::read(directory.join(test_case.program)).with_context(|| format!("cannot read {}", test_case.program))?,
    );
    let mut instrumentation = c64.create_instrumentation();
    instrumentation.frame_buffer = test_case.compares_screenshot.then(|| c64.render_frame());
    let stride = if test_case.compares_screenshot { LINE_CYCLES } else { 1000 * LINE_CYCLES };
    let deadline = c64.cycle() + test_case.cycles;
    while c64.debug_cart_exit_code().is_none() && c64.cycle() < deadline {
        c64.run(c64.cycle() + stride, &mut instrumentation);
    }
    let frame_buffer = instrumentation.frame_buffer.unwrap_or_else(|| c64.render_frame());
    let reference = directory.join("references").join(format!("{}.png", test_case.program));
    let status = match c64.debug_cart_exit_code() {
        _ if test_case.compares_screenshot && !reference.exists() => "noref",
        _ if test_case.compares_screenshot => {
            ["error", "ok"][usize::from(matches_reference(&frame_buffer, &reference)?)]
        }
        Some(0) => "ok",
        Some(_) => "error",
        None => "timeout",
    };
    Ok((status, frame_buffer))
}

/// Compares palette indices, since the palettes of the reference images differ slightly.
fn matches_reference(frame_buffer: &FrameBuffer, reference: &Path) -> Result<bool> {
    let reference = media::read_png(&fs::read(reference)?)?;
    let find_nearest_colour = |pixel: &[u8; 4]| {
        let distance =
            |colour: [u8; 3]| (0..3).map(|channel| u32::from(colour[channel].abs_diff(pixel[channel]))).sum::<u32>();
        (0..16).min_by_key(|&colour| distance(frame_buffer.palette[usize::from(colour)]))
    };
    let same_size = (reference.width, reference.height) == (frame_buffer.width, frame_buffer.height);
    Ok(same_size && reference.pixels.iter().map(find_nearest_colour).eq(frame_buffer.pixels.iter().copied().map(Some)))
}

fn save_screenshot(frame_buffer: &FrameBuffer, path: &Path) -> Result<()> {
    Ok(fs::write(
        path,
        media::write_png(frame_buffer.width, frame_buffer.height, frame_buffer.palette, &frame_buffer.pixels)?,
    )?)
}

fn main() -> Result<()> {
    let args = Args::parse();
    let testbench_directory = args.test_directory.join("testbench");
    let list =
        fs::read_to_string(testbench_directory.join("x64sc-testlist.txt")).context("cannot read the test list")?;
    let published =
        fs::read_to_string(testbench_directory.join(X64SC_RESULTS_PATH)).context("cannot read x64sc's results")?;
    let published: HashSet<Vec<&str>> = published.lines().map(|line| line.split(',').take(3).collect()).collect();
    let roms = Roms::from_firmware(&tenliner::host::read_firmware(&args.rom_directory)?);
    let [pal_machine, ntsc_machine] =
        VideoStandard::ALL.map(|standard| C64::boot_with_standard(standard, roms.clone()));

    // For each group: the test count, tenliner's pass count and x64sc's pass count.
    let mut scores: BTreeMap<String, [usize; 3]> = BTreeMap::new();
    for test_case in list.lines().filter_map(TestCase::parse) {
        let path = format!("{}/{}", test_case.directory.trim_matches(['.', '/']), test_case.program);
        let is_selected = args.filters.is_empty() || args.filters.iter().any(|filter| path.contains(filter));
        if !is_selected {
            continue;
        }
        let Some(group) = test_case.find_group() else { continue };
        let booted_machine = test_case.standard().select(&pal_machine, &ntsc_machine);
        let (status, frame_buffer) =
            run_test_case(&test_case, &testbench_directory.join(test_case.directory), booted_machine)?;
        let x64sc_passes =
            published.contains(&vec![test_case.directory, test_case.program, test_case.expected_status()]);
        let score = scores.entry(format!("{group}{}", test_case.standard().select("", ", NTSC"))).or_default();
        *score = [
            score[0] + 1,
            score[1] + usize::from(status == test_case.expected_status()),
            score[2] + usize::from(x64sc_passes),
        ];
        if status != test_case.expected_status() {
            println!("{status:8}{path}{}", if x64sc_passes { "" } else { "  (x64sc fails too)" });
            if let Some(directory) = &args.screenshot_directory {
                save_screenshot(&frame_buffer, &directory.join(format!("{}.png", test_case.program)))?;
            }
        }
    }
    println!("\n| Group | Rows | tenliner | x64sc |\n|---|---|---|---|");
    for (group, [test_count, pass_count, x64sc_pass_count]) in scores {
        println!("| {group} | {test_count} | {pass_count} | {x64sc_pass_count} |");
    }
    Ok(())
}
