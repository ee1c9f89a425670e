//! Opens the native window.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use egui::ViewportBuilder;

use super::commands::{AfterOpen, FileCommand, ViewCommand};
use super::{App, widgets};
use crate::project::ProgramOptions;
use crate::workspace::{AppDirectories, LaunchMode, LoadedFile, read_preferences};

/// Runs the IDE with `file` open, until the window is closed.
pub fn open(file: Option<PathBuf>, options: ProgramOptions) -> Result<()> {
    // The workspace reads the settings again, and reports an error then.
    let preferences = AppDirectories::find_for_user()
        .and_then(|directories| read_preferences(&directories.settings_file()).ok())
        .unwrap_or_default();
    crate::host::load_required_roms(None);
    run_window(preferences.window_size, preferences.is_maximised, move |app| {
        // A restored tab would not have the model that the command line asks for.
        app.restore_session(file.as_deref().filter(|_| options.model.is_some()));
        if let Some(path) = file {
            app.queue_command(FileCommand::Open { path, options, after: AfterOpen::Focus });
        }
        app.offer_recovery();
        Ok(())
    })
}

/// Plays `file` with the IDE hidden. `roms` is the C64's firmware: a directory, or `builtin`.
///
/// The program is booted before the first frame, so that a failure becomes the command's error.
pub fn play(file: PathBuf, options: ProgramOptions, roms: Option<PathBuf>) -> Result<()> {
    run_window([1152.0, 850.0], false, move |app| {
        let id = app.workspace.add_loaded_file(LoadedFile::read(&file, &options)?);
        app.show_document(id);
        app.workspace.firmware_override = roms;
        let run = app.workspace.prepare_boot(id, LaunchMode::NewSeed)?.run()?;
        for warning in &run.warnings {
            app.show_warning(warning.clone());
        }
        app.workspace.start_emulator(run)?;
        app.is_game_only = true;
        app.focus_game();
        Ok(())
    })
}

fn run_window(size: [f32; 2], is_maximised: bool, initialize: impl FnOnce(&mut App) -> Result<()>) -> Result<()> {
    let viewport = ViewportBuilder::default()
        .with_app_id("tenliner")
        .with_icon(eframe::icon_data::from_png_bytes(widgets::LOGO_PNG)?)
        .with_inner_size(size)
        .with_min_inner_size([640.0, 420.0])
        .with_clamp_size_to_monitor_size(true);
    let options = eframe::NativeOptions {
        viewport,
        // Cmd+Q in winit's menu would exit without a close request, and so without asking about unsaved files.
        #[cfg(target_os = "macos")]
        event_loop_builder: Some(Box::new(|builder| {
            winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(builder, false);
        })),
        ..eframe::NativeOptions::default()
    };
    #[cfg(windows)]
    crate::host::close_own_console();
    let create_app = |creation: &eframe::CreationContext| {
        let mut app = App::new(&creation.egui_ctx, AppDirectories::find_for_user());
        // On Windows, a dialog without a parent can open behind the window.
        let dialog = rfd::FileDialog::new();
        app.native_dialog = Some(if cfg!(windows) { dialog.set_parent(creation) } else { dialog });
        app.workspace.uses_devices = true;
        app.queue_command(ViewCommand::FitToMonitor { size, is_maximised });
        initialize(&mut app).map_err(|error| format!("{error:#}"))?;
        Ok(Box::new(app) as Box<dyn eframe::App>)
    };
    eframe::run_native("tenliner", options, Box::new(create_app)).map_err(|error| match error {
        eframe::Error::AppCreation(cause) => anyhow!("{cause}"),
        eframe::Error::WinitEventLoop(_) | eframe::Error::Winit(_) => anyhow!(
            "cannot open a window, because no display is available. The other commands need none, and \
             `run FILE --frames N` plays without one"
        ),
        other => anyhow!("cannot open a window, which needs OpenGL 2: {other}"),
    })
}
