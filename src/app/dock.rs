//! The dock: the arrangement of document and panel tabs.

use std::collections::HashMap;

use egui::text::{LayoutJob, TextFormat};
use egui::{Align, Id, Ui, WidgetText};
use egui_dock::tab_viewer::OnCloseResponse;
use egui_dock::{DockArea, DockState, LeafNode, Node, NodeIndex, Split, TabViewer, Tree};

use super::commands::{FileCommand, ViewCommand};
use super::context::WindowState;
use super::editor::{Editor, EditorContext};
use super::panels::{self, DockRegion, PANELS, PanelSpec, Panels};
use super::theme::{self, Palette};
use super::tour::{self, Tour};
use super::widgets::Icon;
use super::{AppCommand, ViewContext};
use crate::workspace::{DockLayout, DocumentId, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tab {
    Document(DocumentId),
    Panel(&'static str),
}

/// The placeholder for the document area while no document is open.
const START_TAB: Tab = Tab::Panel(panels::start::SPEC.id);

/// The largest fraction of a column that remains above a visible tall panel.
const MAX_FRACTION_ABOVE_TALL_PANEL: f32 = 0.4;
/// The same for a wide panel, which also gets at least `MIN_WIDE_PANEL_FRACTION` of the window's width.
const MAX_FRACTION_ABOVE_WIDE_PANEL: f32 = 0.22;
const MIN_WIDE_PANEL_FRACTION: f32 = 0.76;

pub struct Dock {
    state: DockState<Tab>,
    /// The column that is expanded for a tall panel, and its previous split fraction.
    expanded_column: Option<(NodeIndex, f32)>,
    /// The splits that are moved for a wide panel, and their previous fractions.
    widened_splits: Vec<(NodeIndex, f32)>,
}

impl Default for Dock {
    fn default() -> Self {
        Dock { state: DockState::new(vec![START_TAB]), expanded_column: None, widened_splits: Vec::new() }
    }
}

impl Dock {
    pub fn new(layout: Option<&DockLayout>) -> Dock {
        let mut dock = Dock::default();
        import_layout(dock.state.main_surface_mut(), NodeIndex::root(), layout.unwrap_or(&create_default_layout()));
        dock.state.retain_tabs(|tab| matches!(tab, Tab::Panel(id) if panels::find_panel(id).is_some()));
        if layout.is_some() && dock.state.find_tab(&START_TAB).is_none() { Dock::new(None) } else { dock }
    }

    pub fn export_layout(&self) -> DockLayout {
        let first_document = self.tabs().find(|tab| matches!(tab, Tab::Document(_)));
        let placeholder_tab = if self.state.find_tab(&START_TAB).is_none() { first_document } else { None };
        let mut restored = Dock {
            state: self.state.clone(),
            expanded_column: self.expanded_column,
            widened_splits: self.widened_splits.clone(),
        };
        restored.restore_widened_splits();
        restored.restore_column();
        let panels =
            restored.state.filter_map_tabs(|&tab| match if Some(tab) == placeholder_tab { START_TAB } else { tab } {
                Tab::Panel(id) => Some(id),
                Tab::Document(_) => None,
            });
        export_node(panels.main_surface(), NodeIndex::root())
    }

    pub fn tabs(&self) -> impl Iterator<Item = Tab> {
        self.state.iter_all_tabs().map(|(_, &tab)| tab)
    }

    pub fn is_visible(&self, tab: Tab) -> bool {
        self.state.iter_leaves().any(|(_, leaf)| leaf.tabs.get(leaf.active.0) == Some(&tab))
    }

    /// Activates `tab`. If it is not open, adds it next to a tab of the same region.
    pub fn activate_tab(&mut self, tab: Tab) {
        if self.state.find_tab(&tab).is_none() {
            let neighbour = self.state.find_tab_from(|other| find_dock_region(*other) == find_dock_region(tab));
            match neighbour.and_then(|path| self.state.leaf_mut(path.node_path()).ok()) {
                Some(leaf) => leaf.append_tab(tab),
                None => self.split_for_tab(tab),
            }
            if matches!(tab, Tab::Document(_)) {
                self.remove_tab(START_TAB);
            }
        }
        if let Some(path) = self.state.find_tab(&tab) {
            self.state.set_active_tab(path).ok();
        }
    }

    /// Expands the column of a visible tall panel, and restores it afterwards. Returns whether the layout changed.
    pub fn update_tall_panel_split(&mut self) -> bool {
        let mut tall = PANELS.iter().filter(|spec| spec.is_tall).map(|spec| Tab::Panel(spec.id));
        let path = tall.find(|&tab| self.is_visible(tab)).and_then(|tab| self.state.find_tab(&tab));
        let column = path.map(|path| path.node).filter(|node| node.is_right()).and_then(NodeIndex::parent);
        let has_changed = column != self.expanded_column.map(|(raised, _)| raised);
        let wide_column = self.find_wide_column();
        let has_changed = has_changed || wide_column != self.widened_splits.first().map(|&(node, _)| node);
        if has_changed {
            self.restore_widened_splits();
            self.restore_column();
            self.expanded_column = column.map(|column| (column, self.expand_column(column)));
            self.widen_column(wide_column);
        }
        has_changed
    }

    /// Returns the vertical split whose lower part is a visible wide panel.
    fn find_wide_column(&self) -> Option<NodeIndex> {
        let mut wide = PANELS.iter().filter(|spec| spec.is_wide).map(|spec| Tab::Panel(spec.id));
        let node = self.state.find_tab(&wide.find(|&tab| self.is_visible(tab))?)?.node;
        node.parent().filter(|&column| node.is_right() && self.state.main_surface()[column].is_vertical())
    }

    fn widen_column(&mut self, column: Option<NodeIndex>) {
        let Some(column) = column else { return };
        for node in std::iter::once(column).chain(column.parent()) {
            let (fraction, range) = match &mut self.state.main_surface_mut()[node] {
                Node::Vertical(split) if node == column => (&mut split.fraction, (0.0, MAX_FRACTION_ABOVE_WIDE_PANEL)),
                Node::Horizontal(split) if column.is_left() => (&mut split.fraction, (MIN_WIDE_PANEL_FRACTION, 1.0)),
                Node::Horizontal(split) => (&mut split.fraction, (0.0, 1.0 - MIN_WIDE_PANEL_FRACTION)),
                _ => continue,
            };
            self.widened_splits.push((node, *fraction));
            *fraction = fraction.clamp(range.0, range.1);
        }
    }

    fn restore_widened_splits(&mut self) {
        for (node, before) in std::mem::take(&mut self.widened_splits) {
            if let Some(Node::Vertical(split) | Node::Horizontal(split)) =
                self.state.main_surface_mut().iter_mut().nth(node.0)
            {
                split.fraction = before;
            }
        }
    }

    /// Returns the previous split fraction.
    fn expand_column(&mut self, column: NodeIndex) -> f32 {
        self.split_fraction_mut(column).map_or(MAX_FRACTION_ABOVE_TALL_PANEL, |fraction| {
            std::mem::replace(fraction, fraction.min(MAX_FRACTION_ABOVE_TALL_PANEL))
        })
    }

    fn restore_column(&mut self) {
        if let Some((column, before)) = self.expanded_column.take()
            && let Some(fraction) = self.split_fraction_mut(column)
        {
            *fraction = before;
        }
    }

    fn split_fraction_mut(&mut self, column: NodeIndex) -> Option<&mut f32> {
        match self.state.main_surface_mut().iter_mut().nth(column.0)? {
            Node::Vertical(split) => Some(&mut split.fraction),
            _ => None,
        }
    }

    fn split_for_tab(&mut self, tab: Tab) {
        let (beside, split, fraction) = match find_dock_region(tab) {
            DockRegion::BelowDocuments => (DockRegion::Documents, Split::Below, 0.7),
            DockRegion::BelowGame => (DockRegion::Game, Split::Below, 0.7),
            DockRegion::Documents | DockRegion::Game => (find_dock_region(tab), Split::Right, 0.5),
        };
        let node = self
            .state
            .find_tab_from(|other| find_dock_region(*other) == beside)
            .map_or(NodeIndex::root(), |path| path.node);
        self.state.main_surface_mut().split_tabs(node, split, fraction, vec![tab]);
    }

    pub fn remove_tab(&mut self, tab: Tab) {
        let is_last = self.tabs().all(|other| other == tab || other != START_TAB && !matches!(other, Tab::Document(_)));
        if is_last {
            self.activate_tab(START_TAB);
        }
        if !(is_last && tab == START_TAB)
            && let Some(path) = self.state.find_tab(&tab)
        {
            self.state.remove_tab(path);
        }
    }
}

fn panel_title(id: &'static str) -> &'static str {
    panels::find_panel(id).map_or(id, |spec| spec.title)
}

fn find_dock_region(tab: Tab) -> DockRegion {
    match tab {
        Tab::Document(_) => DockRegion::Documents,
        Tab::Panel(id) => panels::find_panel(id).map_or(DockRegion::Documents, |spec| spec.region),
    }
}

fn create_default_layout() -> DockLayout {
    let tabs = |region: DockRegion| {
        let kinds = PANELS.iter().filter(|spec: &&&PanelSpec| spec.region == region && spec.is_open_by_default);
        DockLayout::Tabs { panel_ids: kinds.map(|spec| spec.id.to_owned()).collect(), active_index: 0 }
    };
    let column = |fraction, top, bottom| DockLayout::Split {
        is_vertical: true,
        fraction,
        children: Box::new([tabs(top), tabs(bottom)]),
    };
    let columns = [
        column(0.72, DockRegion::Documents, DockRegion::BelowDocuments),
        column(0.76, DockRegion::Game, DockRegion::BelowGame),
    ];
    DockLayout::Split { is_vertical: false, fraction: 0.464, children: Box::new(columns) }
}

fn import_layout(tree: &mut Tree<Tab>, node: NodeIndex, layout: &DockLayout) {
    /// egui_dock stores a complete binary tree, whose size doubles with each level.
    const MAX_DEPTH: usize = 12;
    match layout {
        DockLayout::Split { is_vertical, fraction, children } if node.level() < MAX_DEPTH => {
            let split = if *is_vertical { Split::Below } else { Split::Right };
            let nodes = tree.split_tabs(node, split, fraction.clamp(0.05, 0.95), vec![START_TAB]);
            for (node, part) in nodes.into_iter().zip(children.iter()) {
                import_layout(tree, node, part);
            }
        }
        DockLayout::Split { children, .. } => import_layout(tree, node, &children[0]),
        DockLayout::Tabs { panel_ids, active_index } => {
            let Ok(leaf) = tree.leaf_mut(node) else { return };
            leaf.tabs = panel_ids.iter().filter_map(|id| Some(Tab::Panel(panels::find_panel(id)?.id))).collect();
            leaf.active = (*active_index).min(leaf.tabs.len().saturating_sub(1)).into();
        }
    }
}

fn export_node(tree: &Tree<&'static str>, node: NodeIndex) -> DockLayout {
    match &tree[node] {
        Node::Vertical(split) | Node::Horizontal(split) => DockLayout::Split {
            is_vertical: tree[node].is_vertical(),
            fraction: split.fraction,
            children: Box::new([export_node(tree, node.left()), export_node(tree, node.right())]),
        },
        Node::Leaf(leaf) => DockLayout::Tabs {
            panel_ids: leaf.tabs.iter().map(|&id| id.to_owned()).collect(),
            active_index: leaf.active.0,
        },
        Node::Empty => DockLayout::Tabs { panel_ids: Vec::new(), active_index: 0 },
    }
}

/// The state from which the tabs are drawn.
pub struct DockContents<'a> {
    pub workspace: &'a mut Workspace,
    pub window: WindowState<'a>,
    pub panels: &'a mut Panels,
    pub editors: &'a mut HashMap<DocumentId, Editor>,
    pub tour: &'a mut Option<Tour>,
    pub commands: &'a mut Vec<AppCommand>,
}

impl Dock {
    /// Draws the visible tabs. Returns the dock as the user has rearranged it in this frame.
    pub fn show(&self, ui: &mut Ui, contents: DockContents) -> Dock {
        let mut state = self.state.clone();
        let mut viewer = DockViewer { palette: Palette::of(ui), contents, title_styles: HashMap::new() };
        for (_, leaf) in state.iter_leaves_mut() {
            viewer.fit_titles(ui, leaf);
            viewer.reveal_active_tab(ui, leaf);
        }
        DockArea::new(&mut state)
            .style(theme::create_dock_style(ui))
            .show_leaf_collapse_buttons(false)
            .show_leaf_close_all_buttons(false)
            .show_secondary_button_hint(false)
            .show_inside(ui, &mut viewer);
        Dock { state, expanded_column: self.expanded_column, widened_splits: self.widened_splits.clone() }
    }
}

struct DockViewer<'a> {
    contents: DockContents<'a>,
    palette: &'static Palette,
    title_styles: HashMap<Tab, TitleStyle>,
}

/// How much of a tab's title is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TitleStyle {
    Full,
    TextOnly,
    IconOnly,
}

impl DockViewer<'_> {
    /// If the tabs of `leaf` do not fit, inactive tabs first lose their icon and close button. Then panels show only an
    /// icon.
    fn fit_titles(&mut self, ui: &Ui, leaf: &LeafNode<Tab>) {
        for title_style in [TitleStyle::TextOnly, TitleStyle::IconOnly] {
            if !leaf.rect.is_positive() || self.measure_tabs(ui, &leaf.tabs) <= leaf.rect.width() {
                return;
            }
            let inactive_tabs =
                leaf.tabs.iter().enumerate().filter(|&(index, _)| index != leaf.active.0).map(|(_, &tab)| tab);
            let inactive_tabs =
                inactive_tabs.filter(|tab| title_style == TitleStyle::TextOnly || matches!(tab, Tab::Panel(_)));
            self.title_styles.extend(inactive_tabs.map(|tab| (tab, title_style)));
        }
    }

    /// Scrolls a tab bar that is too narrow to its active tab, unless the pointer is over it.
    fn reveal_active_tab(&self, ui: &Ui, leaf: &mut LeafNode<Tab>) {
        let is_hovered = ui.rect_contains_pointer(leaf.rect.with_max_y(leaf.viewport.top()));
        if let Some(tabs @ [earlier_tabs @ .., _]) = leaf.tabs.get(..=leaf.active.0)
            && leaf.rect.is_positive()
            && !is_hovered
        {
            let (start, end) = (self.measure_tabs(ui, earlier_tabs), self.measure_tabs(ui, tabs));
            leaf.scroll = leaf.scroll.min(leaf.rect.width() - end).max(-start);
        }
    }

    fn measure_tabs(&self, ui: &Ui, tabs: &[Tab]) -> f32 {
        /// These sizes are hard-coded in egui_dock.
        const PADDING: f32 = 16.0;
        const CLOSE_BUTTON_WIDTH: f32 = 24.0;
        let measure_tab = |tab: &Tab| {
            ui.painter().layout_job(self.layout_title(*tab)).size().x
                + PADDING
                + f32::from(self.is_closeable(tab)) * CLOSE_BUTTON_WIDTH
        };
        tabs.iter().map(measure_tab).sum()
    }

    fn layout_title(&self, tab: Tab) -> LayoutJob {
        let workspace = &*self.contents.workspace;
        let (icon, colour, title) = match tab {
            Tab::Panel(id) if id == panels::game::SPEC.id => {
                (panels::game::SPEC.icon, self.palette.faint, panels::game::format_title(workspace))
            }
            Tab::Panel(id) => (
                panels::find_panel(id).map_or(Icon::File, |spec| spec.icon),
                self.palette.faint,
                panel_title(id).to_owned(),
            ),
            Tab::Document(id) => match workspace.document(id) {
                Some(document) if document.is_modified() => {
                    (Icon::PencilLine, self.palette.orange, workspace.format_title(document))
                }
                document => (
                    Icon::FileCode,
                    self.palette.faint,
                    document.map_or_default(|document| workspace.format_title(document)),
                ),
            },
        };
        let format = |font_id, color| TextFormat { font_id, color, valign: Align::Center, ..TextFormat::default() };
        let (title_style, mut job) =
            (self.title_styles.get(&tab).copied().unwrap_or(TitleStyle::Full), LayoutJob::default());
        // The icon of a modified document is always shown.
        if title_style != TitleStyle::TextOnly || colour == self.palette.orange {
            job.append(&icon.unicode().to_string(), 2.0, format(theme::icons(13.0), colour));
        }
        if title_style != TitleStyle::IconOnly {
            job.append(&title, f32::from(!job.is_empty()) * 6.0, format(theme::sans(12.5), egui::Color32::PLACEHOLDER));
        }
        job
    }
}

impl TabViewer for DockViewer<'_> {
    type Tab = Tab;

    fn id(&mut self, tab: &mut Tab) -> Id {
        Id::unique(*tab)
    }

    fn title(&mut self, tab: &mut Tab) -> WidgetText {
        self.layout_title(*tab).into()
    }

    fn ui(&mut self, ui: &mut Ui, tab: &mut Tab) {
        let DockContents { workspace, window, panels, editors, tour, commands } = &mut self.contents;
        let context = ViewContext { workspace, window: *window };
        match *tab {
            Tab::Document(id) => {
                tour::show_banner(ui, tour, id, &context, commands);
                let mut context = EditorContext { document_id: id, workspace, window: *window };
                editors.entry(id).or_default().show(ui, &mut context, commands);
            }
            Tab::Panel(id) => {
                if let Some(panel) = panels.find_by_id(id) {
                    panel.show(ui, &context, commands);
                }
            }
        }
    }

    fn on_tab_button(&mut self, tab: &mut Tab, response: &egui::Response) {
        match *tab {
            Tab::Document(id) if response.clicked() => {
                self.contents.commands.push(ViewCommand::FocusDocument(id).into())
            }
            Tab::Panel(id) if self.title_styles.get(tab) == Some(&TitleStyle::IconOnly) => {
                response.clone().on_hover_text(panel_title(id));
            }
            _ => {}
        }
    }

    fn on_close(&mut self, tab: &mut Tab) -> OnCloseResponse {
        self.contents.commands.push(match *tab {
            Tab::Document(id) => FileCommand::Close { id, should_quit: false }.into(),
            Tab::Panel(id) => ViewCommand::ClosePanel(id).into(),
        });
        OnCloseResponse::Ignore
    }

    /// Default panels have no close button, to save space. The View menu closes them.
    fn is_closeable(&self, tab: &Tab) -> bool {
        !self.title_styles.contains_key(tab)
            && !matches!(tab, Tab::Panel(id) if panels::find_panel(id).is_some_and(|spec| spec.is_open_by_default))
    }

    fn allowed_in_windows(&self, _: &mut Tab) -> bool {
        false
    }

    fn scroll_bars(&self, _: &Tab) -> [bool; 2] {
        [false, false]
    }
}
