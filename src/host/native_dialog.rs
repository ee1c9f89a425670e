//! The desktop's file dialog. Both functions block, so they must run in the task pool.

use std::path::{Path, PathBuf};

#[derive(Clone, PartialEq, Eq)]
pub enum FileDialogMode {
    OpenFile,
    OpenDirectory,
    SaveFile { suggested_name: String },
}

#[derive(Clone)]
pub struct FileDialogOptions {
    pub title: &'static str,
    pub mode: FileDialogMode,
    /// The extensions of the files to list. If it is empty, all files are listed.
    pub extensions: &'static [&'static str],
}

/// Returns the chosen path, or `None` if the user cancels. `template` names the parent window.
pub fn show_native_dialog(template: rfd::FileDialog, options: &FileDialogOptions, directory: &Path) -> Option<PathBuf> {
    let mut dialog = template.set_title(options.title).set_directory(directory);
    // macOS merges the filters into one list of allowed extensions, so it cannot offer "All files".
    if !options.extensions.is_empty() && cfg!(not(target_os = "macos")) {
        let both_cases: Vec<String> =
            options.extensions.iter().flat_map(|extension| [extension.to_string(), extension.to_uppercase()]).collect();
        dialog = dialog.add_filter(options.extensions.join(", "), &both_cases).add_filter("All files", &["*"]);
    }
    match &options.mode {
        FileDialogMode::OpenFile => dialog.pick_file(),
        FileDialogMode::OpenDirectory => dialog.pick_folder(),
        FileDialogMode::SaveFile { suggested_name } => dialog.set_file_name(suggested_name).save_file(),
    }
}

#[cfg(not(all(unix, not(target_os = "macos"))))]
pub fn is_native_dialog_available() -> bool {
    true
}

/// Whether one of rfd's backends works: the XDG portal or zenity. Without either, rfd reports that the user cancelled.
#[cfg(all(unix, not(target_os = "macos")))]
pub fn is_native_dialog_available() -> bool {
    let Err(portal_error) = pollster::block_on(query_portal_version()) else { return true };
    log::info!("the file chooser portal is unavailable: {portal_error}");
    std::process::Command::new("zenity").arg("--version").output().is_ok_and(|output| output.status.success())
}

/// The portal exports the `FileChooser` interface only if a backend implements it for the current desktop.
#[cfg(all(unix, not(target_os = "macos")))]
async fn query_portal_version() -> zbus::Result<zbus::Message> {
    let connection = zbus::Connection::session().await?;
    connection
        .call_method(
            Some("org.freedesktop.portal.Desktop"),
            "/org/freedesktop/portal/desktop",
            Some("org.freedesktop.DBus.Properties"),
            "Get",
            &("org.freedesktop.portal.FileChooser", "version"),
        )
        .await
}
