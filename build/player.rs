//! Builds the web player: this package again, as a WebAssembly library. Without a toolchain for that target, the
//! player is empty.
//!
//! `TENLINER_PLAYER` names a built player to embed instead; if it is empty, none is embedded. `TENLINER_TOOLCHAIN`
//! overrides the directory in which `scripts/toolchain` installs a second toolchain.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

const TARGET: &str = "wasm32-unknown-unknown";
/// The entries of `src/` that are not compiled for `TARGET`.
const HOST_SOURCES: [&str; 6] = ["app", "cli", "host", "ide", "main.rs", "workspace"];
/// The outer build's settings that must not reach the inner one.
const HOST_VARIABLE_PREFIXES: [&str; 6] = [
    "CARGO_ENCODED_RUSTFLAGS",
    "RUSTFLAGS",
    "CARGO_BUILD_TARGET",
    "CARGO_BUILD_BUILD_DIR",
    "CARGO_CFG_",
    "CARGO_FEATURE_",
];

pub fn write_player(output_directory: &Path) {
    println!("cargo::rerun-if-env-changed=TENLINER_PLAYER");
    println!("cargo::rerun-if-env-changed=TENLINER_TOOLCHAIN");
    let module = read_or_build_player(output_directory).unwrap_or_else(|error| {
        println!("cargo::warning=building without the web player: {error}");
        Vec::new()
    });
    fs::write(output_directory.join("player.wasm"), module).expect("OUT_DIR is writable");
}

fn read_or_build_player(output_directory: &Path) -> io::Result<Vec<u8>> {
    // Clippy is a workspace wrapper, and links nothing.
    let is_lint_run = env::var_os("RUSTC_WORKSPACE_WRAPPER").is_some_and(|wrapper| !wrapper.is_empty());
    if is_lint_run || env::var("TARGET").is_ok_and(|target| target == TARGET) {
        return Ok(Vec::new());
    }
    match env::var_os("TENLINER_PLAYER").map(PathBuf::from) {
        Some(path) if path.as_os_str().is_empty() => Ok(Vec::new()),
        Some(path) => {
            watch_path(&path);
            fs::read(path)
        }
        None => match create_cargo_command()? {
            Some(cargo) => build_player(cargo, &output_directory.join("player")),
            None => Ok(Vec::new()),
        },
    }
}

/// Cargo would rerun the script on every build for a path that does not exist.
fn watch_path(path: &Path) {
    if path.exists() {
        println!("cargo::rerun-if-changed={}", path.display());
    }
}

/// Returns `cargo rustc` of the current toolchain or else of the second one, or `None` if neither has `TARGET`.
fn create_cargo_command() -> io::Result<Option<Command>> {
    let has_target = |sysroot: &Path| sysroot.join("lib/rustlib").join(TARGET).is_dir();
    let output = Command::new(env::var_os("RUSTC").expect("Cargo sets RUSTC")).args(["--print", "sysroot"]).output()?;
    let sysroot = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim_end());
    // rustup rewrites this file when it adds a target.
    watch_path(&sysroot.join("lib/rustlib/components"));
    let default_directory = || Some(Path::new(&env::var_os("CARGO_HOME")?).join("tenliner-toolchain"));
    let directory = env::var_os("TENLINER_TOOLCHAIN").map(PathBuf::from).or_else(default_directory);
    if has_target(&sysroot) && directory.as_ref() != Some(&sysroot) {
        let mut cargo = Command::new(env::var_os("CARGO").expect("Cargo sets CARGO"));
        cargo.arg("rustc");
        return Ok(Some(cargo));
    }
    Ok(directory.filter(|directory| has_target(directory)).map(|directory| {
        let mut cargo = Command::new(directory.join("bin/cargo"));
        cargo.env("RUSTC", directory.join("bin/rustc")).env("RUSTC_BOOTSTRAP", "1");
        cargo.args(["rustc", "--ignore-rust-version", "--config", "build/older-toolchain.toml"]);
        cargo
    }))
}

fn build_player(mut cargo: Command, target_directory: &Path) -> io::Result<Vec<u8>> {
    for entry in fs::read_dir("src")? {
        let entry = entry?;
        if !HOST_SOURCES.iter().any(|name| entry.file_name() == *name) {
            watch_path(&entry.path());
        }
    }
    watch_path(Path::new("Cargo.lock"));
    for (name, _) in env::vars_os() {
        if HOST_VARIABLE_PREFIXES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo.args(["--lib", "--crate-type", "cdylib", "--no-default-features", "--profile", "player", "--target", TARGET]);
    cargo.args(["--locked", "--message-format", "short", "--target-dir"]).arg(target_directory);
    // Every browser that has `DecompressionStream` has SIMD.
    cargo.args(["--", "-Ctarget-feature=+simd128", "-Clink-arg=--strip-all"]);
    let output = cargo.stdin(Stdio::null()).output()?;
    if !output.status.success() {
        for line in String::from_utf8_lossy(&output.stderr).lines().filter(|line| line.contains("error")) {
            println!("cargo::warning={line}");
        }
        return Err(io::Error::other(format!("cargo failed for {TARGET} ({})", output.status)));
    }
    fs::read(target_directory.join(TARGET).join("player/tenliner.wasm"))
}
