//! What a program needs of its model that the nearest model with built-in ROMs lacks.

use crate::basic::{Expr, ExprKind, Statement, StatementKind};
use crate::common::Model;
use crate::formats::Image;
use crate::formats::snapshot::{Snapshot, SnapshotMachine};
use crate::platform::spectrum::basic::find_timex_keyword;
use crate::platform::spectrum::hardware::{PAGING_LOCK, ROM_LOW_BIT};
use crate::project::Program;

/// The low bytes of the 2068's ports for paging, the AY and the screen mode.
const TIMEX_PORTS: [u8; 4] = [0xF4, 0xF5, 0xF6, 0xFF];
/// The second paging port, and the disk controller's two ports.
const PLUS_3_PORTS: [u16; 3] = [0x1FFD, 0x2FFD, 0x3FFD];

/// Completes the sentence "this program needs the MODEL for".
pub(super) fn find_model_requirement(program: &Program) -> Option<String> {
    match (program.image(), program.model()) {
        (Some(Image::Dsk(_)), _) => Some("its disk".to_owned()),
        (Some(Image::Snapshot(snapshot)), _) if !runs_on_128k(snapshot) => Some("its snapshot".to_owned()),
        (_, Model::Ts2068) if program.assembly().is_some() => Some("its machine code".to_owned()),
        (_, Model::Ts2068) => {
            let keyword = program.built_listing().and_then(|listing| find_timex_keyword(&listing.program));
            let loaded_keyword = || super::tape::find_loaded_timex_keyword(program.image()?, program.image_location()?);
            keyword.or_else(loaded_keyword).or_else(|| find_in_statements(program, find_timex_feature))
        }
        (_, Model::SpectrumPlus2A | Model::SpectrumPlus3) => find_in_statements(program, find_plus_3_feature),
        _ => None,
    }
}

/// Whether `snapshot` does not depend on the ROMs in which its machine differs from the 128K.
pub(super) fn runs_on_128k(snapshot: &Snapshot) -> bool {
    let is_set = |bit: u8| snapshot.port_7ffd & bit != 0;
    match snapshot.machine {
        SnapshotMachine::Zx48K | SnapshotMachine::Ts2068 => false,
        SnapshotMachine::Zx128K => true,
        SnapshotMachine::Plus2 => is_set(ROM_LOW_BIT) || snapshot.registers.pc >= 0x5C00,
        SnapshotMachine::Plus2A | SnapshotMachine::Plus3 => {
            is_set(ROM_LOW_BIT) && is_set(PAGING_LOCK) && snapshot.port_1ffd & 5 == 4
        }
    }
}

fn find_in_statements(program: &Program, find_feature: fn(&Statement) -> Option<String>) -> Option<String> {
    program.built_listing()?.statements().find_map(|(_, _, statement)| find_feature(statement))
}

/// Returns the first port that `statement` names with a literal and that satisfies `predicate`.
fn find_port(statement: &Statement, predicate: impl Fn(u16) -> bool) -> Option<String> {
    let mut operands: Vec<&Expr> = statement.match_command("OUT").and_then(<[Expr]>::first).into_iter().collect();
    statement.walk(&mut |expr| {
        if let ExprKind::Call("IN", arguments) = &expr.kind {
            operands.extend(arguments);
        }
    });
    operands.into_iter().find_map(|operand| match operand.strip_parentheses().kind {
        ExprKind::Number(port) if predicate(port as u16) => Some(format!("port {port}")),
        _ => None,
    })
}

fn find_timex_feature(statement: &Statement) -> Option<String> {
    let calls_code =
        |expr: &Expr| matches!(&expr.kind, ExprKind::Call("USR", arguments) if !arguments.iter().any(Expr::is_string));
    find_port(statement, |port| TIMEX_PORTS.contains(&(port as u8)))
        .or_else(|| statement.any(&calls_code).then(|| "its machine code".to_owned()))
}

fn find_plus_3_feature(statement: &Statement) -> Option<String> {
    let names_drive = |expr: &Expr| matches!(&expr.kind, ExprKind::String(bytes) if bytes.get(1) == Some(&b':'));
    let uses_disk = match (&statement.kind, statement.keyword) {
        (_, "CAT" | "ERASE" | "FORMAT" | "MOVE") => true,
        (StatementKind::Command(arguments), "COPY") => !arguments.is_empty(),
        (_, "LOAD" | "SAVE" | "MERGE") => statement.any(&names_drive),
        _ => false,
    };
    find_port(statement, |port| PLUS_3_PORTS.contains(&port))
        .or_else(|| uses_disk.then(|| format!("+3 BASIC's {}", statement.keyword)))
}
