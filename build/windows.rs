//! Links `tenliner.exe` with its icon, its manifest and a larger stack.

use std::env;
use std::path::Path;

/// That of the main thread on Linux and macOS. Windows gives it 1 MB.
const STACK_SIZE: usize = 8 << 20;
const RESOURCE_SCRIPT: &str = "assets/window/tenliner.rc";

pub fn configure_linker(output_directory: &Path) {
    if !env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "windows") {
        return;
    }
    println!("cargo::rerun-if-changed=assets/window");
    let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|abi| abi == "msvc");
    println!("cargo::rustc-link-arg-bins={}{STACK_SIZE}", if is_msvc { "/STACK:" } else { "-Wl,--stack," });
    if let Err(error) = link_resources(output_directory) {
        println!("cargo::warning=building tenliner.exe without its icon: {error}");
    }
}

#[cfg(windows)]
fn link_resources(_output_directory: &Path) -> std::io::Result<()> {
    let script = std::path::absolute(RESOURCE_SCRIPT)?;
    winresource::WindowsResource::new().set_resource_file(&script.to_string_lossy()).compile()
}

/// A cross build links with MinGW, and so has its resource compiler.
#[cfg(not(windows))]
fn link_resources(output_directory: &Path) -> std::io::Result<()> {
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|abi| abi == "gnu") {
        let object = output_directory.join("resources.o");
        let status =
            std::process::Command::new("x86_64-w64-mingw32-windres").arg(RESOURCE_SCRIPT).arg(&object).status()?;
        if !status.success() {
            return Err(std::io::Error::other(format!("windres failed ({status})")));
        }
        println!("cargo::rustc-link-arg-bins={}", object.display());
    }
    Ok(())
}
