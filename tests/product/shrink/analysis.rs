//! The value ranges contain what the ROMs compute, and are tight enough for ordinary games.

use fastrand::Rng;
use tenliner::basic::analysis::{AccessKind, ControlFlowGraph, ProgramFacts, VariableRanges};
use tenliner::basic::interpreter::RomEvaluator;
use tenliner::basic::{Listing, StatementKind};
use tenliner::common::Model;

use super::SPECTRUM;
use crate::support::{create_program, list_c64_boot_options};

/// The lowest and highest address that `text` can POKE.
fn find_poke_bounds(text: &str, model: Model) -> (f64, f64) {
    let listing = Listing::new(text, model);
    assert!(!listing.has_errors(), "{text}");
    let facts = ProgramFacts::new(&ControlFlowGraph::new(&listing));
    let writes = facts.accesses.iter().filter(|access| access.kind == AccessKind::Write);
    writes.fold((f64::MAX, f64::MIN), |(min, max), access| {
        (min.min(access.addresses.min()), max.max(access.addresses.max()))
    })
}

#[test]
fn common_coordinate_checks_bound_pokes_to_screen_memory() {
    for movement in [
        "30 if k=1 and x>0 then x=x-1\n31 if k=2 and x<39 then x=x+1\n32 if k=3 and y>0 then y=y-1\n33 if k=4 and y<24 then y=y+1",
        "30 x=x+k-9:y=y+9-k\n31 if x<0 then x=0\n32 if x>39 then x=39\n33 if y<0 then y=24\n34 if y>24 then y=0",
        "30 x=x+dx:y=y+dy\n31 if x=0 or x=39 then dx=-dx\n32 if y<1 or y>23 then dy=-dy",
        "30 x=x+(k=1 and x>0)-(k=2 and x<39):y=y+(k=3)*-(y>0)+(k=4)*(y<24)",
        "30 if (k=1 and x>0)=0 then 32\n31 x=x-1\n32 if (k=2 and x<39)=0 then 34\n33 x=x+1\n34 y=24",
        "30 x=int(rnd(1)*40):y=int(25*rnd(1))",
        "30 x=x+1:if x=40 then x=0:y=y+1:if y=25 then y=0",
        "30 x=x+k:x=x-40*int(x/40):y=k-int(k/25)*25",
        "30 u=x+k-9:v=y+9-k:if u<0 or u>39 or v<0 or v>24 then 20\n31 x=u:y=v",
        "30 for y=0 to 24:for x=0 to 39:gosub 50:next:next:x=0:y=0",
        "30 for i=1 to 3:a(i)=rnd(1)*40:b(i)=k and 15:next:x=int(a(1)):y=24",
    ] {
        let text = format!(
            "10 x=5:y=5:dx=1:dy=1\n20 k=peek(197):if k=64 then 20\n{movement}\n40 gosub 50:goto 20\n50 poke 1024+x+40*y,81:return"
        );
        let (min, max) = find_poke_bounds(&text, Model::C64);
        assert!(min >= 1024.0 && max == 2023.0, "{movement}: {min} to {max}");
    }
}

#[test]
fn a_range_includes_every_path() {
    for (model, text, expected) in [
        (Model::C64, "10 if rnd(1)>.5 then a=1024\n20 poke a+5,0", (5.0, 1029.0)),
        (Model::C64, "10 for i=1030 to 1024:poke i,0:next:poke i,0", (1030.0, 1031.0)),
        (Model::C64, "10 a=1024:gosub 30:poke a,0:end\n30 a=a+2000:return", (3024.0, 3024.0)),
        (Model::C64, "10 a=1024:clr:poke a,0", (0.0, 0.0)),
        (Model::C64, "10 a%=1024.7:poke a%*2,0", (2048.0, 2048.0)),
        (SPECTRUM, "10 FOR i=30000 TO 0: LET i=1: NEXT i: POKE i,0", (30000.0, 30000.0)),
        (SPECTRUM, "10 FOR i=0 TO 7: POKE USR \"b\"+i,0: NEXT i", (65376.0, 65383.0)),
        (SPECTRUM, "10 POKE 30000.75,0", (30001.0, 30001.0)),
    ] {
        assert_eq!(find_poke_bounds(text, model), expected, "{text}");
    }
}

fn generate_expression(rng: &mut Rng, depth: u32) -> String {
    const LITERALS: [&str; 14] =
        ["0", "1", "2", "3", "7", "10", "40", ".5", ".1", ".25", "255", "1024", "65535", "16777217"];
    if depth == 0 {
        return LITERALS[rng.usize(..LITERALS.len())].to_owned();
    }
    let left = generate_expression(rng, depth - 1);
    let right_depth = rng.u32(..depth);
    let right = generate_expression(rng, right_depth);
    match rng.usize(..16) {
        index @ 0..12 => {
            format!("({left}{}{right})", ["+", "-", "*", "/", "+", "-", "*", "/", "=", "<", " and ", "^"][index])
        }
        index => format!("{}({left})", ["int", "int", "abs", "sgn"][index - 12]),
    }
}

#[test]
fn ranges_contain_the_results_of_the_roms() {
    let spectrum = (SPECTRUM, tenliner::project::BootOptions::default());
    for (model, boot_options) in
        list_c64_boot_options().into_iter().map(|boot_options| (Model::C64, boot_options)).chain([spectrum])
    {
        let machine = create_program("10 let a=1", model).boot(&boot_options).unwrap();
        let (mut evaluator, mut rng) = (RomEvaluator::new(&*machine), Rng::with_seed(1));
        let mut checked_count = 0;
        for _ in 0..600 {
            let text = format!("10 let a={}", generate_expression(&mut rng, 3));
            let listing = Listing::new(&text, model);
            let StatementKind::Let { value, .. } = &listing.lines[0].statements[0].kind else { panic!("{text}") };
            if let Ok(result) = evaluator.evaluate(&*machine, &listing.program.bytes[value.range.clone()]) {
                let (range, result) = (
                    VariableRanges::new(&ControlFlowGraph::new(&listing)).evaluate(value),
                    result.as_number().unwrap(),
                );
                assert!(range.contains(result), "{model}: {text} is {result}, not in {range:?}");
                checked_count += 1;
            }
        }
        assert!(checked_count > 400, "{checked_count}");
    }
}
