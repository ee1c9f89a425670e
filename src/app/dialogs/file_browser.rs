//! The built-in file dialog, for desktops that have none.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::Result;
use egui::{RichText, Ui};

use super::{Dialog, cancel_button, default_button, show_button_row};
use crate::app::commands::FileRequest;
use crate::app::theme::Palette;
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::host::{self, DirectoryEntry, FileDialogMode, FileDialogOptions, TaskHandle, TaskPool};

pub struct FileBrowser {
    options: FileDialogOptions,
    /// `None` once a path has been chosen.
    request: Option<FileRequest>,
    directory: PathBuf,
    listing_task: TaskHandle<Vec<DirectoryEntry>>,
    /// `None` until `listing_task` has finished.
    entries: Option<Result<Vec<DirectoryEntry>>>,
    name: String,
    should_focus: bool,
}

enum BrowserChoice {
    Directory(PathBuf),
    TypedName,
}

fn spawn_listing(directory: &Path, options: &FileDialogOptions, tasks: &TaskPool) -> TaskHandle<Vec<DirectoryEntry>> {
    let (directory, extensions) = (directory.to_owned(), options.extensions);
    tasks.spawn(move |_| Ok(host::list_directory(&directory, extensions)?))
}

impl FileBrowser {
    pub fn new(request: FileRequest, directory: PathBuf, tasks: &TaskPool) -> Self {
        let options = request.options.clone();
        let name = match &options.mode {
            FileDialogMode::SaveFile { suggested_name } => suggested_name.clone(),
            _ => String::new(),
        };
        let listing_task = spawn_listing(&directory, &options, tasks);
        FileBrowser {
            options,
            request: Some(request),
            directory,
            listing_task,
            entries: None,
            name,
            should_focus: true,
        }
    }

    fn enter_directory(&mut self, directory: PathBuf, tasks: &TaskPool) {
        self.directory = host::canonicalize(&directory).unwrap_or(directory);
        self.listing_task = spawn_listing(&self.directory, &self.options, tasks);
        self.entries = None;
        self.should_focus = true;
    }

    fn submit_name(&mut self, ui: &Ui, tasks: &TaskPool, commands: &mut Vec<AppCommand>) {
        let path = match (self.name.strip_prefix("~/"), std::env::home_dir()) {
            (Some(relative_path), Some(home)) => home.join(relative_path),
            _ => self.directory.join(&self.name),
        };
        if path.is_dir() && self.options.mode != FileDialogMode::OpenDirectory {
            self.name.clear();
            return self.enter_directory(path, tasks);
        }
        if let Some(request) = self.request.take() {
            commands.push(request.accept(path, false).into());
        }
        ui.close();
    }

    fn show_entries(&mut self, ui: &mut Ui, selection: &mut Option<BrowserChoice>) {
        let palette = Palette::of(ui);
        match &self.entries {
            None => widgets::placeholder(ui, Icon::Hourglass, "Reading the directory…"),
            Some(Err(error)) => {
                widgets::placeholder(ui, Icon::CircleX, &format!("Cannot read this directory: {error}"))
            }
            Some(Ok(entries)) if entries.is_empty() => widgets::placeholder(ui, Icon::Folder, "No matching files."),
            Some(Ok(entries)) => widgets::virtual_list(ui, entries.len(), |ui, index| {
                let DirectoryEntry { name, is_file } = &entries[index];
                let (icon, colour) = if *is_file { (Icon::File, palette.dim) } else { (Icon::Folder, palette.accent) };
                let row = widgets::list_row(ui, name, *name == self.name, |ui| {
                    ui.label(widgets::icon(icon).color(colour));
                    ui.label(name);
                });
                if row.clicked() && *is_file {
                    self.name.clone_from(name);
                    *selection = row.double_clicked().then_some(BrowserChoice::TypedName);
                } else if row.clicked() && !row.double_clicked() {
                    *selection = Some(BrowserChoice::Directory(self.directory.join(name)));
                }
            }),
        }
    }
}

impl Dialog for FileBrowser {
    fn width(&self) -> f32 {
        560.0
    }

    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        if self.entries.is_none() {
            self.entries = self.listing_task.poll();
        }
        let palette = Palette::of(ui);
        let mut selection = None;
        ui.heading(self.options.title);
        ui.horizontal(|ui| {
            if widgets::icon_button(ui, Icon::FolderUp, "Parent directory").clicked() {
                selection = self.directory.parent().map(|parent| BrowserChoice::Directory(parent.to_owned()));
            }
            if widgets::icon_button(ui, Icon::House, "Home directory").clicked() {
                selection = std::env::home_dir().map(BrowserChoice::Directory);
            }
            ui.add(egui::Label::new(RichText::new(self.directory.to_string_lossy()).color(palette.dim)).truncate());
        });
        egui::Frame::NONE.fill(palette.panel).corner_radius(8).show(ui, |ui| {
            ui.set_height((ui.content_rect().height() * 0.4).min(300.0));
            self.show_entries(ui, &mut selection);
        });
        let field = widgets::text_field(ui, &mut self.name, "Name or path", f32::INFINITY);
        if !ui.is_sizing_pass() && std::mem::take(&mut self.should_focus) {
            field.request_focus();
            let parts = self.name.rsplit_once('.').filter(|(_, extension)| !extension.contains(MAIN_SEPARATOR));
            widgets::select_characters(&field, 0..parts.map_or(self.name.as_str(), |(stem, _)| stem).chars().count());
        }
        let mut is_submitted = widgets::was_submitted(&field);
        show_button_row(ui, |ui| {
            let is_saving = matches!(self.options.mode, FileDialogMode::SaveFile { .. });
            is_submitted |= default_button(ui, if is_saving { "Save" } else { "Open" });
            cancel_button(ui);
        });
        match selection.or(is_submitted.then_some(BrowserChoice::TypedName)) {
            Some(BrowserChoice::Directory(directory)) => self.enter_directory(directory, &context.workspace.tasks),
            Some(BrowserChoice::TypedName) => self.submit_name(ui, &context.workspace.tasks, commands),
            None => {}
        }
    }
}
