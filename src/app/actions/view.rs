//! The View and Help menus.

use egui::{Key, Ui};

use super::{ALT, Action, CONTROL, CTRL, CTRL_SHIFT, Menu, PLAIN};
use crate::app::commands::ViewCommand;
use crate::app::dock::Tab;
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, PANELS, ViewContext};
use crate::workspace::Appearance;

pub const PALETTE: Action = Action::new("Command palette", || ViewCommand::OpenPalette.into())
    .with_icon(Icon::Search)
    .with_shortcut(CTRL_SHIFT, Key::P)
    .with_shortcut(PLAIN, Key::F1);
pub const SPREAD_VIEW: Action = Action::new("One statement per row", || ViewCommand::ToggleSpreadView.into())
    .with_icon(Icon::ListTree)
    .with_shortcut(CTRL, Key::E)
    .checked_if(|context| context.workspace.preferences.is_spread_view);
pub const TOUR: Action = Action::new("Take the tour", || ViewCommand::StartTour.into()).with_icon(Icon::GraduationCap);

pub const MENU: Menu = Menu {
    title: "View",
    groups: &[
        &[PALETTE],
        &[
            SPREAD_VIEW,
            Action::new("Draw escapes as glyphs", || ViewCommand::ToggleGlyphs.into())
                .with_icon(Icon::Ghost)
                .with_shortcut(CTRL_SHIFT, Key::E)
                .checked_if(|context| context.workspace.preferences.shows_glyphs),
        ],
        &[
            Action::new("Light theme", || ViewCommand::SetAppearance(Appearance::Light).into())
                .checked_if(|context| context.workspace.preferences.appearance == Appearance::Light),
            Action::new("Dark theme", || ViewCommand::SetAppearance(Appearance::Dark).into())
                .checked_if(|context| context.workspace.preferences.appearance == Appearance::Dark),
            Action::new("System theme", || ViewCommand::SetAppearance(Appearance::System).into())
                .checked_if(|context| context.workspace.preferences.appearance == Appearance::System),
        ],
        &[
            Action::new("Zoom in", || ViewCommand::ZoomBy(0.1).into())
                .with_icon(Icon::ZoomIn)
                .with_shortcut(CTRL, Key::Plus)
                .with_shortcut(CTRL, Key::Equals),
            Action::new("Zoom out", || ViewCommand::ZoomBy(-0.1).into())
                .with_icon(Icon::ZoomOut)
                .with_shortcut(CTRL, Key::Minus),
            Action::new("Actual size", || ViewCommand::ResetZoom.into()).with_shortcut(CTRL, Key::Num0),
        ],
        &[
            Action::new("Next file", || ViewCommand::FocusNextDocument.into())
                .with_shortcut(CONTROL, Key::Tab)
                .with_shortcut(ALT, Key::PageDown),
            Action::new("Reset the layout", || ViewCommand::ResetLayout.into()).with_icon(Icon::LayoutDashboard),
        ],
    ],
    show_extra_items: Some(show_panel_list),
};

pub const HELP_MENU: Menu = Menu {
    title: "Help",
    groups: &[&[TOUR], &[Action::new("About tenliner", || ViewCommand::OpenAbout.into()).with_icon(Icon::Info)]],
    show_extra_items: None,
};

fn show_panel_list(ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
    widgets::submenu(ui, Icon::PanelsTopLeft, "Panels", |ui| {
        for &spec in PANELS {
            let is_visible = context.window.dock.is_visible(Tab::Panel(spec.id));
            if widgets::menu_item(ui, Some(if is_visible { Icon::Check } else { spec.icon }), spec.title, "").clicked()
            {
                commands.push(
                    if is_visible { ViewCommand::ClosePanel(spec.id) } else { ViewCommand::ShowPanel(spec) }.into(),
                );
            }
        }
    });
}
