//! Measures `tenliner run --frames N` as a whole process, and Fuse and VICE's x64 on the same image.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use tenliner::common::{Family, Model};
use tenliner::host;
use tenliner::project::ProgramOptions;

use crate::{
    compute_median, create_command, format_target_suffix, get_project_path, measure_median_seconds, run_to_completion,
};

const FRAME_COUNT: u64 = 40_000;
const TARGET_SPEED_RATIO: f64 = 2.0;

/// Third-party programs that never terminate, relative to the `TENLINER_CORPUS` directory.
const CORPUS_PROGRAMS: [(Family, &str); 6] = [
    (Family::Spectrum, "marvbloke+BASIC10Liners/3be7422a/2025/Barcode Battle/Barcode Battle.tap"),
    (Family::Spectrum, "marvbloke+BASIC10Liners/3be7422a/2026/Fast Food Fred/Fast Food Fred.tap"),
    (Family::Spectrum, "robzed+spectrum_basic_mandelbrot/f0136554/Mandelbrot_slow_SinclairBasic.tap"),
    (Family::Commodore, "torstenroeder+c64/2603cad0/heart2find/heart2find.d64"),
    (Family::Commodore, "jtompuri+snake6510/895c30ad/c64_files/snake6510.prg"),
    (Family::Commodore, "Diptera+sealculling/605581a1/bin/main.prg"),
];

pub fn measure_spectrum() -> Result<()> {
    print_speed_table(Family::Spectrum, "spectrum-", "Fuse")
}

pub fn measure_c64() -> Result<()> {
    print_speed_table(Family::Commodore, "c64-", "x64")
}

fn print_speed_table(family: Family, prefix: &str, peer: &str) -> Result<()> {
    let entries = ["../shared/workloads", "benches/programs"]
        .into_iter()
        .filter_map(|directory| fs::read_dir(get_project_path(directory)).ok());
    let entries = entries.flatten().flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    if let Some(corpus) = env::var_os("TENLINER_CORPUS") {
        let programs = CORPUS_PROGRAMS.iter().filter(|(program_family, _)| *program_family == family);
        paths.extend(programs.map(|(_, path)| Path::new(&corpus).join(path)));
    }

    println!("| program | tenliner | {peer} | ratio |\n|---|---|---|---|");
    for path in paths {
        let directory = TempDir::new()?;
        let model =
            host::open_program(&path, &ProgramOptions { family_hint: Some(family), ..ProgramOptions::default() })?
                .model();
        let image = directory.path().join(if family == Family::Spectrum { "program.tap" } else { "program.prg" });
        run_to_completion(create_command("build", &path).arg("-o").arg(&image))?;
        let (tenliner_speed, peer_speed) =
            (measure_speed(&image, model)?, measure_peer_speed(&image, model, directory.path()));
        let comparison = peer_speed.map_or("not found |".to_owned(), |peer_speed| {
            format!(
                "{peer_speed:.0}× | {:.1}{}",
                tenliner_speed / peer_speed,
                format_target_suffix(tenliner_speed >= TARGET_SPEED_RATIO * peer_speed)
            )
        });
        println!("| {} | {tenliner_speed:.0}× | {comparison} |", path.file_stem().unwrap_or_default().display());
    }
    Ok(())
}

/// Returns the emulation speed as a multiple of real time.
fn measure_speed(image: &Path, model: Model) -> Result<f64> {
    let seconds = measure_median_seconds(3, || {
        let mut command = create_command(&format!("run --json --frames {FRAME_COUNT} --machine {model}"), image);
        if let Some(roms) = env::var_os("TENLINER_C64_ROMS") {
            command.arg("--roms").arg(roms);
        }
        let output = command.output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        // Fuse and x64 keep running after a program terminates, so a shorter run is not comparable.
        let frames = &serde_json::from_slice::<serde_json::Value>(&output.stdout)?["frames"];
        ensure!(*frames == FRAME_COUNT, "{} ended after {frames} frames", image.display());
        Ok(())
    })?;
    Ok(FRAME_COUNT as f64 / model.frames_per_second() / seconds)
}

fn measure_peer_speed(image: &Path, model: Model, directory: &Path) -> Option<f64> {
    let mut timer = Command::new("python3");
    timer.arg(get_project_path("../shared/bin/peers.py"));
    match model {
        Model::C64 => timer.arg("x64").arg(image).arg(env::var_os("TENLINER_C64_ROMS")?),
        Model::Spectrum48 => timer.arg("fuse").arg(image),
        Model::Spectrum128 => timer.arg("fuse").arg(image).env("PATH", create_fuse_128_search_path(directory)?),
        _ => return None,
    };
    let mut run = || String::from_utf8(timer.output().ok()?.stdout).ok()?.trim().parse::<f64>().ok();
    Some(compute_median(&mut [run()?, run()?, run()?]))
}

/// Returns a `PATH` with a `fuse` wrapper that appends `--machine 128`, which overrides the 48K that `peers.py` selects.
fn create_fuse_128_search_path(directory: &Path) -> Option<String> {
    let wrapper = directory.join("fuse");
    fs::write(&wrapper, "#!/bin/sh\nPATH=${PATH#*:}\nexec fuse \"$@\" --machine 128\n").ok()?;
    Command::new("chmod").arg("+x").arg(&wrapper).status().ok()?;
    Some(format!("{}:{}", directory.display(), env::var("PATH").ok()?))
}
